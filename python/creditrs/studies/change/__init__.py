"""The study of rating changes."""
