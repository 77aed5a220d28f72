"""The field's facts, as tables."""
