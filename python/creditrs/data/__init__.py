"""Tables, rating scales, vendor layouts and the panel."""
