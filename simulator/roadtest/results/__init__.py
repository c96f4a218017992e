"""The results folder: the only code that knows where anything lies in it."""
