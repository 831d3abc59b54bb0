"""The commands that change Tasks, waits, notes and preferences."""
