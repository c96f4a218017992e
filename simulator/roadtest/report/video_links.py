"""What assets/video.js needs to find a scene's video, or to give the command that makes it."""

from roadtest.files import file_name
from roadtest.report.data_files import DataFiles
from roadtest.report.outcomes import SceneRows
from roadtest.results.reader import Reader


def video_links(results: Reader, scenes: SceneRows, files: DataFiles) -> str:
    """By `table` the page can tell whether it still lies in a results folder."""
    layout = results.layout
    parts = {part for info in results.policies for part in info.policy.split("/")}
    names = sorted({*parts, *scenes.behaviours, *scenes.names})
    return files.add(
        {
            "table": layout.table("policies").relative_to(layout.results).as_posix(),
            "folder": layout.videos.name,
            "suffixes": ["mp4", "gif"],
            "renamed": [(name, safe) for name in names if (safe := file_name(name)) != name],
        }
    )
