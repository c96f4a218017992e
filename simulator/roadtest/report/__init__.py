"""Plots, the HTML report, and figures for papers."""
