"""The rating study."""
