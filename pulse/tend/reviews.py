"""Looks back on the work done: drafts the reviews that the owner writes, and suggests skills for work that recurs."""

import calendar
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

from canon.dates import read_day
from canon.store import Change
from canon.tasks import Scope
from canon.text import escape, slug
from pulse.clock import midnight
from pulse.language.english import PAST_TENSES
from pulse.language.tokens import numbers_in, plain_words, stem
from pulse.tend.log import others_lines
from pulse.tend.note import VaultNote, is_heading_or_tags
from pulse.tend.pages import MAX_SUGGESTIONS, keep_page, section
from pulse.tend.steps import Action, OwnerQuestion, StepOutput, TendContext
from pulse.voice.direction import every_goal

_OWNERS_SECTION = "Your review"
_PROMPTS = ("What went well?", "What did not?", "What comes next?")
_DAY = re.compile(r"(?<!\d)(\d{4})[-./_ ]?(\d\d)[-./_ ]?(\d\d)(?!\d)")
_OCCASIONS = {name.lower() for name in (*calendar.month_name, *calendar.day_name, "last", "next", "today", "another")}


class _Level(NamedTuple):
    name: str
    horizon: str
    days: int
    below: str  # The level whose notes are its material.


_LEVELS = (
    _Level("weekly", "week", 7, "daily"),
    _Level("monthly", "month", 30, "weekly"),
    _Level("yearly", "year", 365, "monthly"),
)


def prepare_reviews(context: TendContext) -> Iterator[StepOutput]:
    """Draft each review that is due and has material, and ask the owner to write it."""
    by_level: dict[str, list[tuple[date, VaultNote]]] = defaultdict(list)
    for note in context.library.under(context.layout.daily):
        if day := _named_day(note):
            by_level["daily"].append((day, note))
    for note in context.library.under(context.layout.reviews):
        if review := _level_and_day(context, note):
            by_level[review[0]].append((review[1], note))
    for level in _LEVELS:
        reviewed_through, latest = max(by_level[level.name], key=lambda pair: pair[0], default=(None, None))
        name, first_day, last_day, is_usual_day = _last_period(level, context.today)
        since = reviewed_through or first_day - timedelta(days=1)
        dated = sorted(by_level[level.below], key=lambda pair: (pair[0], pair[1].path))
        material = {note.path: day for day, note in dated if since < day <= context.today and _is_written(note)}
        if reviewed_through:
            overdue = (context.today - reviewed_through).days >= level.days
        else:
            overdue = any(day <= last_day for day in material.values())
        path = f"{context.layout.reviews}{level.name}/{name}.md"
        prepared = any(note.name.casefold() == name.casefold() for _, note in by_level[level.name])
        if material and (is_usual_day or overdue) and not prepared and not context.canon.find(path):
            text = _draft(context, level, name, since, list(material))
            yield Action.of("Prepared", f"the {level.name} review", Change(path, 0, text))
            latest = context.library.at(path)
        if latest and latest.by_ai and not _is_written(latest):
            link = context.library.index().link(latest.path)
            yield OwnerQuestion(level.name, f"Write the {level.name} review {link}", [latest.path])


def suggest_skills(context: TendContext) -> Iterator[Action]:
    """List the kinds of work that the done Tasks and the logs show more than once."""
    # By day and title, so that a Task which a log also names counts once.
    work = {((row.closed or "")[:10], row.title) for row in context.canon.tasks.rows(Scope.DONE)}
    for note in context.library.under(context.layout.log):
        work |= {(note.name, line) for line in note.recall(others_lines)}
    kinds: dict[tuple[str, str], list[str]] = defaultdict(list)
    for _, line in sorted(work):
        words = _verb_and_object(line)
        if len(words) >= 2:
            kinds[stem(words[0]), stem(words[-1])].append(line)
    repeated = sorted((lines for lines in kinds.values() if len(lines) > 1), key=lambda lines: (-len(lines), lines))
    entries = [_skill_entry(lines) for lines in repeated[:MAX_SUGGESTIONS]]
    yield from keep_page(context, "Skill suggestions", entries, empty="Nothing has come up twice.")


def _last_period(level: _Level, today: date) -> tuple[str, date, date, bool]:
    """Return the name, first and last day of the period that ended last, and whether its review is usual today."""
    if level.name == "weekly":
        sunday = today - timedelta(days=today.isoweekday() % 7)
        return f"{sunday:%G-W%V}", sunday - timedelta(days=6), sunday, sunday == today
    if level.name == "monthly":
        end = today.replace(day=1) - timedelta(days=1)
        return f"{end:%Y-%m}", end.replace(day=1), end, today.day == 1
    return str(today.year - 1), date(today.year - 1, 1, 1), date(today.year - 1, 12, 31), today.month == 1


def _level_and_day(context: TendContext, note: VaultNote) -> tuple[str, date] | None:
    """Return a review's level and the day up to which it looks back, or None for a note that is no review."""
    labels = " ".join([note.path[len(context.layout.reviews) :], *note.values("type", "tags")]).casefold()
    named = next((level.name for level in _LEVELS if level.horizon in labels.replace("annual", "year")), None)
    through = note.day("through") or _named_day(note)
    with suppress(ValueError):
        if week := re.search(r"(\d{4})[- ]?W(\d\d?)", note.name, re.IGNORECASE):
            return "weekly", through or date.fromisocalendar(int(week[1]), int(week[2]), 7)
        if not _named_day(note) and (period := re.search(r"(?<!\d)(\d{4})(?:-(\d\d))?(?![\d-])", note.name)):
            year, month = int(period[1]), int(period[2] or 12)
            end = date(year + month // 12, month % 12 + 1, 1) - timedelta(days=1)
            return named or ("monthly" if period[2] else "yearly"), through or end
    return (named, through or context.library.created(note)) if named else None


def _named_day(note: VaultNote) -> date | None:
    match = _DAY.search(note.path)
    if match and (day := read_day("-".join(match.groups()))):
        return day
    return note.day("date")


def _is_written(note: VaultNote) -> bool:
    """Tell whether a note has words of the owner's. In a draft, only their own section counts."""
    theirs = note.document.section(_OWNERS_SECTION) if note.by_ai else []
    return any(block.visible.strip() and not is_heading_or_tags(block) for block in theirs or note.document.blocks)


def _draft(context: TendContext, level: _Level, name: str, since: date, material: list[str]) -> str:
    done = context.canon.tasks.closed_since(midnight(since + timedelta(days=1), context.home.config.zone), "done")
    goals = [goal for goal in every_goal(context.canon, context.home.local_now()) if goal.horizon == level.horizon]
    lines = [
        *section(f"{level.below.capitalize()} notes", list(map(context.library.index().link, material))),
        *section("Goals", [escape(goal.text) for goal in goals if goal.last_day > since and not goal.is_ticked]),
        *section("Done", [escape(task.title) for task in done], 50),
        f"\n## {_OWNERS_SECTION}",
        *(f"\n### {prompt}" for prompt in _PROMPTS),
    ]
    fields = {"type": f"{level.name}-review", "through": context.today}
    return context.new_note(f"{level.name.capitalize()} review {name}", fields, "\n".join(lines)).text


def _verb_and_object(line: str) -> list[str]:
    """Return what was done, without the occasion: "Sent the March invoice for Atlas" is "send invoice"."""
    undated = re.sub(r"^[\d: -]+", "", line[:300])
    clause = re.split(r" (?:for|to|from|with|into|in|on|about|at|by|and) |[,;(]", undated)[0]
    words = [word for word in plain_words(clause) if word not in _OCCASIONS and not numbers_in(word)]
    return [PAST_TENSES.get(word, word) for word in words]


def _skill_entry(lines: list[str]) -> str:
    shared = set.intersection(*({stem(word) for word in _verb_and_object(line)} for line in lines))
    name = slug(" ".join(word for word in _verb_and_object(lines[-1]) if stem(word) in shared))
    return f"- `{name}`: done {len(lines)} times, last as “{escape(lines[-1][:120])}”"
