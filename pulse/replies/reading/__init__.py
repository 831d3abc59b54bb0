"""Turns the owner's words into commands: by rule if they are a short form, else by the embedded head or a model."""

from dataclasses import dataclass

from pulse.replies.context import Command


@dataclass(frozen=True, slots=True)
class Reading:
    commands: tuple[Command, ...] = ()
    """Empty if the words ask for nothing that could be told."""
    is_sure: bool = True
    """If not, the commands are put to the owner as a question."""
