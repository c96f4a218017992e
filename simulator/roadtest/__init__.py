"""Evaluate driving policies, class by class."""
