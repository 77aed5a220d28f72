"""A scorecard for those who have no Python: as a workbook, or as SQL."""
