"""The three studies, on one evaluation loop."""
