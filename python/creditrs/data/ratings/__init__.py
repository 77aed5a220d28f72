"""Ratings through time: what each row is, which rating is in force, and whether it changed."""
