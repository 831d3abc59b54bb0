"""Checks notes against the State + Log shape. It needs no home, and changes nothing."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from fnmatch import fnmatchcase
from itertools import pairwise
from pathlib import Path
from typing import Literal

from canon.dates import first_day
from canon.errors import BadInputError
from canon.kinds import CACHED, DATED, TYPES, current_values, entity_names, field_text, file_stem, is_entity
from canon.markdown.document import Document
from canon.markdown.note import UNSOURCED_KEYS, Bullet, LogEntry, Note, mirror
from canon.vault import Vault
from pulse.errors import UsageError
from pulse.notes.index import Known, known_from, unlinked, wikilinks
from pulse.notes.loops import has_passed
from pulse.notes.payload import medium
from pulse.notes.shape import drifted, read_note

FRONTMATTER = "frontmatter"
"""The source of a fact that the migrator copied from the frontmatter."""
NEEDS_UPGRADE = "_needs upgrade_"
CHATS = ("telegram", "tg", "signal", "whatsapp", "imessage", "sms", "slack")
MAIL = ("gmail", "mail", "email")
DAY = re.compile(r"(?<!\d)\d{4}-\d\d-\d\d(?!\d|T\d)")
CLOCK = re.compile(r"[/_ ](\d\d?):(\d\d)(?::\d\d)?$")
_UUID = re.compile(r"[\da-f]{8}(?:-[\da-f]{4}){3}-([\da-f]{12})(?![\da-f])", re.IGNORECASE)
_NUMERIC_CHAT = re.compile(r"-?\d+(?:[/_]|$)|(?:[\w-]+/)?[\da-f]{16}$|\w+\?")
HARD = (
    *("unreadable", "has-state", "has-log", "state-sources", "log-sources"),
    *("cache-drift", "log-order", "duplicate-log", "duplicate-key"),
)
_Found = Iterator[tuple[str, int, str]]
"""The rule, the line counted from 0, and the message."""


def own_part(source: str) -> str:
    """A reference without its scheme, and without the source that a vadimgest record came from."""
    scheme, _, rest = source.partition("://")
    return rest.partition("/")[2] if scheme.casefold() == "vadimgest" else rest


def weakness(source: str) -> str | None:
    """Why no message can be found by this reference, as a clause. None for a real one."""
    kind, rest = medium(source), own_part(source)
    if source.casefold() == FRONTMATTER:
        return "it was copied from the frontmatter"
    if not re.match(r"[A-Za-z][\w+.-]*:\S|\[\[", source):
        return "it is not a URI"
    if any(len(set(tail[:9])) == 1 or len(set(tail)) <= 3 for tail in _UUID.findall(source)):
        return "its UUID is made up"
    if kind in (*CHATS, *MAIL) and CLOCK.search(rest):
        return "it has a clock time in place of a message id"
    if kind in (*CHATS, *MAIL) and DAY.search(rest):
        return "it has a date in place of a message id"
    if kind in ("telegram", "tg") and not _NUMERIC_CHAT.match(rest):
        return "its chat id is not a number"
    return None


@dataclass(frozen=True, slots=True)
class LintFinding:
    rule: str
    severity: Literal["hard", "soft"]
    line: int
    message: str


def lint(
    text: str, *, today: date, path: str = "", known: Known | None = None, types: Sequence[str] = TYPES
) -> list[LintFinding]:
    """In the order of their lines. Any text may be passed: one that is no entity note has none."""
    try:
        note = read_note(text)
    except BadInputError as error:
        return [unreadable(str(error))]
    return findings(note, today, file_stem(path), known or {}) if is_entity(note.document.fields, types) else []


def unreadable(cause: str) -> LintFinding:
    return LintFinding("unreadable", "hard", 1, f"Not checked, because {cause}.")


def findings(note: Note, today: date, name: str, known: Known) -> list[LintFinding]:
    found = [*_sections(note), *_cache(note), *_state(note, today), *_log(note, name, known)]
    return [
        LintFinding(rule, "hard" if rule in HARD else "soft", line + 1, message)
        for rule, line, message in sorted(found, key=lambda one: one[1])
    ]


def is_double(bullet: Bullet) -> bool:
    """Two sources joined by ` + ` are one citation."""
    return len(bullet.citations) > 1 or len(bullet.sources) > 2


def unpromoted(note: Note) -> dict[str, LogEntry]:
    """By key, the entry whose fact was meant for State and is not there."""
    newest: dict[str, tuple[str, LogEntry]] = {}
    for entry in sorted(note.entries, key=lambda entry: entry.day or date.min, reverse=True):
        for key, (_, route) in entry.scores.items():
            if route != "log_only":
                newest.setdefault(key, (route, entry))
    return {key: entry for key, (route, entry) in newest.items() if route == "state_log" and key not in note.state}


def _sections(note: Note) -> _Found:
    states = note.named("state")
    if not states:
        yield "has-state", 0, "There is no `## State` section. `pulse notes migrate` adds it."
    if not note.log:
        yield "has-log", 0, "There is no `## Log` section. `pulse notes migrate` adds it."
    logs = [log for log in note.named("log") if states and log.start > states[0].start]
    for section in logs[1:] + note.named("history")[1:]:
        yield "duplicate-log", section.start, f"A second `## {section.name.title()}`. `pulse notes migrate` joins them."


def _cache(note: Note) -> _Found:
    fields, drift = note.document.fields, drifted(note)
    for key in CACHED:
        cached, bullet = field_text(fields.get(key)), note.state.get(key)
        if cached and not bullet:
            yield "missing-mirror", note.document.line_of(key), f"`{key}` is in the frontmatter but not in State."
        elif bullet and key in drift and not cached:
            yield "missing-mirror", bullet.start, f"`{key}` is in State but not in the frontmatter."
        elif bullet and key in drift:
            message = f"`{key}` is “{cached}” here, but “{mirror(bullet.value)}” in State."
            yield "cache-drift", note.document.line_of(key), message
    for key, value in current_values(note).items():
        if key in DATED and any(map(str.isdigit, value)) and not first_day(mirror(value)):
            line = note.state[key].start if key in note.state else note.document.line_of(key)
            yield "unclear-date", line, f"`{key}` is “{mirror(value)}”, which is not one date. Write it as 2026-03-06."


def _state(note: Note, today: date) -> _Found:
    first: dict[str, int] = {}
    for bullet in note.bullets:
        if first.setdefault(bullet.key, bullet.start) != bullet.start:
            yield "duplicate-key", bullet.start, f"`{bullet.key}` is also on line {first[bullet.key] + 1}."
        if not bullet.sources and bullet.key not in UNSOURCED_KEYS:
            yield "state-sources", bullet.start, f"`{bullet.key}` has no `src:`."
        if is_double(bullet):
            yield "double-src", bullet.start, f"`{bullet.key}` has more than one source. Keep one, or join two with +."
        yield from _weak(bullet.start, bullet.sources)
    if (action := note.state.get("next_action")) and has_passed(action, today):
        yield "stale-next-action", action.start, "The date of `next_action` has passed."


def _log(note: Note, name: str, known: Known) -> _Found:
    for entry in note.entries:
        if not entry.day:
            yield "unclear-date", entry.start, "This entry does not start with one date. Write it as 2026-03-06."
        if entry.sources:
            yield from _weak(entry.items["src"].start, entry.sources)
        else:
            yield "log-sources", entry.start, "This entry has no `src:`."
        if missing := unlinked(entry.summary, entry.mentions, known, name):
            yield "mentions", entry.items["summary"].start, f"`mentions` lacks {wikilinks(missing)}."
    dated = [(entry.day, entry.start) for entry in note.entries if entry.day]
    for (above, _), (below, line) in pairwise(dated):
        if below > above:
            yield "log-order", line, f"{below} stands below {above}. The newest entry comes first."
    for key, entry in unpromoted(note).items():
        yield "unpromoted", entry.items["fact_scores"].start, f"`{key}` was routed to State, but has no bullet there."


def _weak(line: int, sources: Sequence[str]) -> _Found:
    for source in sources:
        if why := weakness(source):
            yield "needs-upgrade", line, f"`{source}` leads to no message: {why}."


@dataclass(frozen=True, slots=True)
class LintReport:
    path: str
    findings: list[LintFinding]


def matches(path: str, glob: str | None) -> bool:
    """In any letter case. `*` also crosses folders, and a folder's name takes in all below it."""
    if glob is None:
        return True
    path, pattern = path.casefold(), glob.casefold().removeprefix("./").rstrip("/")
    return path == pattern or any(fnmatchcase(path, one) for one in (pattern.replace("**/", "*"), f"{pattern}/*"))


def require_match(glob: str | None, paths: Iterable[str]) -> None:
    if glob is not None and not any(matches(path, glob) for path in paths):
        raise UsageError(f"No note matches --glob {glob!r}. Give a pattern within the vault, such as 'people/*.md'.")


def lint_notes(
    root: Path, *, today: date, types: Sequence[str], glob: str | None = None, only: Sequence[Path] = ()
) -> Iterator[LintReport]:
    """A report for each entity note and for each file that cannot be read. `only` names files or folders."""
    if not root.is_dir():
        raise UsageError(f"There is no folder at {root}. Mount or sync the vault, or name it with --vault DIR.")
    vault = Vault(root)
    listing = vault.listing()
    closed = listing.unreadable | dict.fromkeys(listing.evicted, "its content is in the cloud; download it")
    everything = sorted([*listing.stats, *closed])
    require_match(glob, everything)
    known = _known(vault, listing.stats, types)
    for path in _narrowed(root, everything, only) if only else everything:
        if matches(path, glob):
            try:
                if path in closed:
                    raise BadInputError(closed[path])
                note = read_note(_text(vault, path))
                if is_entity(note.document.fields, types):
                    yield LintReport(path, findings(note, today, file_stem(path), known))
            except BadInputError as error:
                yield LintReport(path, [unreadable(str(error))])


def _narrowed(root: Path, listed: list[str], only: Sequence[Path]) -> list[str]:
    chosen = []
    for given in only:
        place = (given if given.exists() else root / given).resolve()
        if not place.exists():
            raise UsageError(f"There is no {given}, here or in {root}. Name a note or a folder of notes.")
        if not place.is_relative_to(root.resolve()):
            raise UsageError(f"{given} is outside the vault at {root}. Name its vault with --vault DIR.")
        relative = place.relative_to(root.resolve())
        chosen += (
            [path for path in listed if Path(path).is_relative_to(relative)] if place.is_dir() else [str(relative)]
        )
    return list(dict.fromkeys(chosen))


def _known(vault: Vault, paths: Iterable[str], types: Sequence[str]) -> Known:
    entities = []
    for path in sorted(paths):
        with suppress(BadInputError):  # It is reported in its turn.
            if is_entity(fields := Document(_text(vault, path)).fields, types):
                entities.append(entity_names(file_stem(path), fields))
    return known_from(entities)


def _text(vault: Vault, path: str) -> str:
    try:
        return (vault.read(path) or b"").decode()
    except OSError as error:
        raise BadInputError(f"it cannot be read ({error.strerror})") from None
    except UnicodeDecodeError:
        raise BadInputError("it is not UTF-8 text; save it as UTF-8") from None
