"""From bytes to a typed table. Nothing here knows of credit."""
