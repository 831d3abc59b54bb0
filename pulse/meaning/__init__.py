"""Likeness by meaning: the vectors of records, and the search that falls back on them."""
