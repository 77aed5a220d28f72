"""The scorecard: a page of points, for ratings and for distress."""
