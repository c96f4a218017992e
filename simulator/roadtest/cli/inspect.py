from pathlib import Path


def inspect(file: Path) -> None:
    """Describe a checkpoint, or a file or folder of scenes."""
    from roadtest.cli.descriptions import describe

    facts = describe(file)
    for name, value in facts.items():
        print(f"{name:{max(map(len, facts))}}  {value}")
