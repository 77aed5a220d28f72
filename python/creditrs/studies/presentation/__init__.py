"""The words, findings and charts that the kinds of study share, and build their own from."""
