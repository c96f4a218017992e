"""Tables, intervals and comparisons."""

# Raise it when the same rows would get other summaries, comparisons or tables.
TABLES_VERSION = 4
