"""Finds the Task, person or meeting that the owner's words mean."""
