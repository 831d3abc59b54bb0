"""Reads and edits Markdown. Only `scanner` knows its syntax."""
