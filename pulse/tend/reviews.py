"""Prepares the weekly, monthly and yearly review. The owner writes it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta

from canon.dates import read_day
from canon.store import Change
from canon.text import escape
from pulse.clock import midnight
from pulse.tend.note import VaultNote, new_note
from pulse.tend.pages import section
from pulse.tend.steps import Action, OwnerQuestion, StepOutput, TendContext
from pulse.voice.ranking import goals

_YOURS = "Your review"
_PROMPTS = ("What went well?", "What did not?", "What comes next?")
_DAY = re.compile(r"(?<!\d)(\d{4})[-./_ ]?(\d\d)[-./_ ]?(\d\d)(?!\d)")


@dataclass(frozen=True, slots=True)
class _Level:
    name: str
    horizon: str
    days: int
    below: str


_LEVELS = (
    _Level("weekly", "week", 7, "daily"),
    _Level("monthly", "month", 30, "weekly"),
    _Level("yearly", "year", 365, "monthly"),
)


def prepare_reviews(tending: TendContext) -> Iterator[StepOutput]:
    found: dict[str, list[tuple[date, VaultNote]]] = {level.name: [] for level in _LEVELS}
    found["daily"] = [(day, note) for note in tending.library.under(tending.layout.daily) if (day := _named_day(note))]
    for note in tending.library.under(tending.layout.reviews):
        if reviewed := _reviewed(tending, note):
            found[reviewed[0]].append((reviewed[1], note))
    for level in _LEVELS:
        last, latest = max(found[level.name], key=lambda pair: pair[0], default=(None, None))
        name, first_day, last_day, its_turn = _period(level, tending.today)
        since = last or first_day - timedelta(days=1)
        material = sorted(
            ((day, note) for day, note in found[level.below] if since < day <= tending.today and _is_written(note)),
            key=lambda pair: (pair[0], pair[1].path),
        )
        path = f"{tending.layout.reviews}{level.name}/{name}.md"
        overdue = (tending.today - last).days >= level.days if last else material and material[0][0] <= last_day
        prepared = any(note.name.casefold() == name.casefold() for _, note in found[level.name])
        if material and (its_turn or overdue) and not prepared and not tending.canon.find(path):
            text = _draft(tending, level, name, since, [note for _, note in material])
            yield Action.of("Prepared", f"the {level.name} review", Change(path, 0, text))
            latest = tending.library.at(path)
        if latest and not _is_written(latest) and latest.by_ai:
            link = tending.library.shelf().link(latest.path)
            yield OwnerQuestion(level.name, f"Write the {level.name} review {link}", [latest.path])


def _period(level: _Level, today: date) -> tuple[str, date, date, bool]:
    """The name, first and last day of the period that ended last, and whether today is its usual day."""
    if level.name == "weekly":
        sunday = today - timedelta(days=today.isoweekday() % 7)
        return f"{sunday:%G-W%V}", sunday - timedelta(days=6), sunday, sunday == today
    if level.name == "monthly":
        end = today.replace(day=1) - timedelta(days=1)
        return f"{end:%Y-%m}", end.replace(day=1), end, today.day == 1
    return str(today.year - 1), date(today.year - 1, 1, 1), date(today.year - 1, 12, 31), today.month == 1


def _reviewed(tending: TendContext, note: VaultNote) -> tuple[str, date] | None:
    """A review's level, and the day up to which it looks back."""
    said = " ".join([note.path[len(tending.layout.reviews) :], *note.values("type"), *note.values("tags")]).casefold()
    named = next((level.name for level in _LEVELS if level.horizon in said), "yearly" if "annual" in said else None)
    through = note.day("through") or _named_day(note)
    with suppress(ValueError):
        if week := re.search(r"(\d{4})[- ]?W(\d\d?)", note.name, re.IGNORECASE):
            return "weekly", through or date.fromisocalendar(int(week[1]), int(week[2]), 7)
        if not _named_day(note) and (period := re.search(r"(?<!\d)(\d{4})(?:-(\d\d))?(?![\d-])", note.name)):
            year, month = int(period[1]), int(period[2] or 12)
            end = date(year + month // 12, month % 12 + 1, 1) - timedelta(days=1)
            return named or ("monthly" if period[2] else "yearly"), through or end
    return (named, through or tending.library.created(note)) if named else None


def _named_day(note: VaultNote) -> date | None:
    match = _DAY.search(note.path)
    day = read_day("-".join(match.groups())) if match else None
    return day or note.day("date")


def _is_written(note: VaultNote) -> bool:
    theirs = note.document.section(_YOURS) if note.by_ai else []
    return any(block.visible.strip() and block.raw[0] != "#" for block in theirs or note.document.blocks)


def _draft(tending: TendContext, level: _Level, name: str, since: date, material: list[VaultNote]) -> str:
    start = midnight(since + timedelta(days=1), tending.home.config.zone)
    done = tending.canon.tasks.closed_since(start, "done")
    shelf = tending.library.shelf()
    lines = [
        *section(f"{level.below.capitalize()} notes", [shelf.link(note.path) for note in material]),
        *section("Goals", [escape(goal) for goal in goals(tending.canon).get(level.horizon, [])]),
        *section("Done", [escape(task.title) for task in done], 50),
        f"\n## {_YOURS}",
        *(f"\n### {prompt}" for prompt in _PROMPTS),
    ]
    fields = {"type": f"{level.name}-review", "through": tending.today}
    return new_note(f"{level.name.capitalize()} review {name}", fields, "\n".join(lines), tending.today)
