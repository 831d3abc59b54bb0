"""Carries the conversation to where the owner is, and their replies back."""

from canon.state import Space
from canon.store import Canon
from pulse.config import Config

KNOWN_CHANNELS = Space("push", list[str])


def has_channels(canon: Canon, config: Config) -> bool:
    """Whether there is a channel, or one to forget. A wake with neither need not load their code."""
    return bool(config.channels or canon.state.get(KNOWN_CHANNELS, "channels"))
