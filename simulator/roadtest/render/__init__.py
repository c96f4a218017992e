"""Videos."""

# Raise it when the same episode would be drawn otherwise.
VIDEO_VERSION = 3
