"""Each class's rule: a function that returns its evidence, or None for a scene that is not in the class."""
