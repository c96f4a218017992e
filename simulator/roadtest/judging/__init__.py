"""A scene and a trajectory in, a row out. Nothing here knows who drove, or in which simulator."""
