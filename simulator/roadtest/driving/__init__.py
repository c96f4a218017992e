"""Driving policies through scenes, and recording what they did."""
