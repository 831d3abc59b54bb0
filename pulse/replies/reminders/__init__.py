"""The commands that set, move or end a reminder."""
