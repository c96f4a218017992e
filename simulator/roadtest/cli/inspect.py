from pathlib import Path


def inspect(file: Path) -> None:
    """Describe a scene, a map, a file or folder of scenes, or a checkpoint."""
    from roadtest.cli.descriptions import describe

    facts = describe(file)
    for name, value in facts.items():
        print(f"{name:{max(map(len, facts))}}  {value}")
