"""What every kind of study runs on."""
