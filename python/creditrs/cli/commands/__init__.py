"""One file a command. Each is listed in `creditrs.cli`."""
