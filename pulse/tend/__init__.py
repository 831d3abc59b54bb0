"""The housekeeping that a wake is too short for. Each step decides, and `run` applies."""

from canon.state import Space

Remembered = str | list[str] | list[int]
MEMORY: Space[Remembered] = Space("tend", Remembered)
"""Where the board is, how far it was taken in, and what was asked already, of the owner or of a model."""
