"""What assets/video.js needs to find a scene's video, or to give the command that makes it."""

import os

from roadtest.files import file_name, write_whole
from roadtest.report.data_files import DataFiles
from roadtest.report.outcomes import SceneRows
from roadtest.results.reader import Reader


def video_links(results: Reader, scenes: SceneRows, files: DataFiles) -> str:
    """Write the data file, and the marker by which the page knows that it lies in a results folder."""
    layout = results.layout
    write_whole(layout.report_marker, "// The report looks for this file to find its results folder.\n")
    parts = {part for info in results.policies for part in info.policy.split("/")}
    names = sorted({*parts, *scenes.behaviours, *scenes.names})
    return files.add(
        {
            "results": os.fsencode(layout.results.resolve()).decode(errors="replace"),
            "marker": layout.report_marker.relative_to(layout.results).as_posix(),
            "folder": layout.videos.name,
            "suffixes": ["mp4", "gif"],
            "renamed": [(name, safe) for name in names if (safe := file_name(name)) != name],
        }
    )
