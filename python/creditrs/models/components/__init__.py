"""The fitted pieces that the model families share."""
