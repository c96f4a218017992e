"""The batched Drive simulator."""
