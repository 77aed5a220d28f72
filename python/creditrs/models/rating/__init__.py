"""Models of a rating class."""
