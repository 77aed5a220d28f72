"""The inputs that the model families build from a table."""
