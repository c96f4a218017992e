"""Tables, intervals and comparisons."""
