"""Models of distress."""
