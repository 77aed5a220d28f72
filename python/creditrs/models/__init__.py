"""The rating, change and distress models, and their file."""
