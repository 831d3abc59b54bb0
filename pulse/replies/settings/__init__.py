"""The commands that change Pulse's own hours, silences and zone."""
