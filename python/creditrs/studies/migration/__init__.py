"""The migration study: how ratings moved, from a bare history of them."""
