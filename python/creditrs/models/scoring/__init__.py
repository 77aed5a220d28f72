"""Grades for new rows, with their reasons."""
