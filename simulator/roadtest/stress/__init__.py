"""The search for the smallest change to a scene that makes a policy fail."""

# Raise it when the same scene, policy, settings and seed would give another find.
STRESS_VERSION = 1
