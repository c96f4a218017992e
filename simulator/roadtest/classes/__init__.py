"""Sorting scenes into classes by what happens in their logs."""
