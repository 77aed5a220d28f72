"""The search for a blend of parts on held-out firms, which ratings and distress share."""
