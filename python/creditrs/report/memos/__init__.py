"""Credit memos: a summary of a portfolio, and one printed page for each firm."""
