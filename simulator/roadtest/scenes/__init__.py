"""Scenes: their formats, their behaviour classes, and generated ones."""
