"""The distress study."""
