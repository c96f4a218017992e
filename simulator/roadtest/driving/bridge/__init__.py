"""Driving checkpoints in the user's own PufferDrive, in a child process under their Python."""

# Raise it when the same installation, checkpoint, scene and seed would give other steps.
BRIDGE_VERSION = 1
