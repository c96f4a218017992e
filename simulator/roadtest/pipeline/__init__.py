"""Settings, and the plan of jobs that the Snakefile runs."""
