"""Models of a downgrade, no change or upgrade."""
