"""Dates, counts and lists as a person would say them."""

from collections.abc import Sequence
from datetime import date, datetime, tzinfo


def short_date(day: date) -> str:
    return f"{day:%a} {day.day} {day:%b}"


def day_name(day: date, today: date) -> str:
    days = (day - today).days
    if abs(days) <= 1:
        return {-1: "yesterday", 0: "today", 1: "tomorrow"}[days]
    if 0 < days < 7:
        return f"{day:%A}"
    return short_date(day) if abs(days) < 300 else f"{day.day} {day:%b %Y}"


def moment_name(moment: datetime, now: datetime, zone: tzinfo) -> str:
    local, today = moment.astimezone(zone), now.astimezone(zone).date()
    return f"{local:%H:%M}" if local.date() == today else f"{day_name(local.date(), today)} {local:%H:%M}"


def due_phrase(day: date, today: date) -> str:
    return f"{'was due' if day < today else 'due'} {day_name(day, today)}"


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[:limit].rsplit(' ', 1)[0]}…"


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {plural or noun + 's'}"


def listed(items: Sequence[str], total: int | None = None, separator: str = ", ") -> str:
    """Join items as in "a, b and c", or "a, b and 4 more" when there are more in all."""
    rest = (total or 0) - len(items)
    parts = [*items, f"{rest:,} more"] if rest > 0 else list(items)
    if separator != ", " or len(parts) < 2:
        return separator.join(parts)
    return f"{', '.join(parts[:-1])} and {parts[-1]}"


def sentence(clause: str) -> str:
    """Give a clause its capital and its full stop."""
    return capitalised(clause if clause.endswith((".", "?", "!", "…")) else f"{clause}.")


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def labelled(parts: dict[str, str]) -> list[str]:
    """Return a line such as "Waiting: the keys." for each label that has a text."""
    return [sentence(f"{label}: {text}") for label, text in parts.items() if text]
