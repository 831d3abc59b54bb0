"""Checks notes against the State + Log shape. It needs no home, and changes nothing."""

from collections.abc import Callable, Iterable, Iterator, Sequence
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
from canon.markdown.headings import current_headings
from canon.markdown.note import UNSOURCED_KEYS, Bullet, LogEntry, Note, mirror
from canon.markdown.self_sources import NoteLocation, by_name
from canon.vault import Vault
from pulse.errors import UsageError
from pulse.language.english import word_set
from pulse.notes.index import KnownNames, known_from, missing_mentions, wikilinks
from pulse.notes.loops import has_passed
from pulse.notes.provenance import why_placeholder
from pulse.notes.shape import drifted_keys, read_note

_HARD = word_set("has-state has-log state-sources log-sources cache-drift log-order duplicate-log duplicate-key")
_Faults = Iterator[tuple[str, int, str]]
"""The rule, the line counted from 0, and the message."""


@dataclass(frozen=True, slots=True)
class LintFinding:
    rule: str
    severity: Literal["hard", "soft"]
    line: int
    message: str


@dataclass(frozen=True, slots=True)
class LintReport:
    path: str
    findings: list[LintFinding]


def lint(
    text: str,
    *,
    today: date,
    path: str = "",
    known: KnownNames | None = None,
    types: Sequence[str] = TYPES,
    paths_named: Callable[[str], Iterable[str]] | None = None,
) -> list[LintFinding]:
    """Return a note's findings in the order of their lines. A text that is no entity note has none."""
    try:
        note = read_note(text, NoteLocation(path, paths_named))
    except BadInputError as error:
        return _unreadable(str(error))
    if not is_entity(note.document.fields, types):
        return []
    return _findings(note, today, file_stem(path), known or {})


def lint_notes(
    root: Path, *, today: date, types: Sequence[str], glob: str | None = None, only: Sequence[Path] = ()
) -> Iterator[LintReport]:
    """Yield a report for each entity note and for each file that cannot be read. `only` names files or folders."""
    if not root.is_dir():
        raise UsageError(f"There is no folder at {root}. Mount or sync the vault, or name it with --vault DIR.")
    vault = Vault(root)
    listing = vault.listing()
    unreadable = listing.unreadable | dict.fromkeys(listing.evicted, "its content is in the cloud; download it")
    paths = sorted([*listing.stats, *unreadable])
    require_match(glob, paths)
    paths_named = by_name(paths)
    if only:
        paths = list(dict.fromkeys(path for given in only for path in _paths_at(root, given, paths)))
    known = known_from(_entity_names(vault, listing.stats, types))
    for path in (path for path in paths if matches_glob(path, glob)):
        try:
            if path in unreadable:
                raise BadInputError(unreadable[path])
            note = read_note(_read_text(vault, path), NoteLocation(path, paths_named))
            if is_entity(note.document.fields, types):
                yield LintReport(path, _findings(note, today, file_stem(path), known))
        except BadInputError as error:
            yield LintReport(path, _unreadable(str(error)))


def matches_glob(path: str, glob: str | None) -> bool:
    """Whether a path fits a glob, in any case. `*` also crosses folders, and a folder's name takes in all below it."""
    if glob is None:
        return True
    path = path.casefold()
    pattern = glob.casefold().removeprefix("./").rstrip("/")
    return path == pattern or fnmatchcase(path, pattern.replace("**/", "*")) or fnmatchcase(path, f"{pattern}/*")


def require_match(glob: str | None, paths: Iterable[str]) -> None:
    if glob is not None and not any(matches_glob(path, glob) for path in paths):
        raise UsageError(f"No note matches --glob {glob!r}. Give a pattern within the vault, such as 'people/*.md'.")


def has_double_source(bullet: Bullet) -> bool:
    """Whether a bullet has several citations. Two sources joined by ` + ` are one."""
    return len(bullet.citations) > 1 or len(bullet.sources) > 2


def unpromoted_facts(note: Note) -> dict[str, LogEntry]:
    """Return, by key, the entry whose fact was meant for State and is not there."""
    newest: dict[str, tuple[str, LogEntry]] = {}
    for entry in sorted(note.entries, key=lambda entry: entry.day or date.min, reverse=True):
        for key, (_, route) in entry.scores.items():
            if route != "log_only":
                newest.setdefault(key, (route, entry))
    return {key: entry for key, (route, entry) in newest.items() if route == "state_log" and key not in note.state}


def _unreadable(cause: str) -> list[LintFinding]:
    return [LintFinding("unreadable", "hard", 1, f"Not checked, because {cause}.")]


def _findings(note: Note, today: date, name: str, known: KnownNames) -> list[LintFinding]:
    faults = [*_check_sections(note), *_check_mirrors(note), *_check_state(note, today), *_check_log(note, name, known)]
    faults.sort(key=lambda fault: fault[1])
    return [LintFinding(rule, "hard" if rule in _HARD else "soft", line + 1, text) for rule, line, text in faults]


def _check_sections(note: Note) -> _Faults:
    states, heading = note.named("state"), current_headings().line
    if not states:
        yield "has-state", 0, f"There is no `{heading('state')}` section. `pulse notes migrate` adds it."
    if not note.log:
        yield "has-log", 0, f"There is no `{heading('log')}` section. `pulse notes migrate` adds it."
    logs = [log for log in note.named("log") if states and log.start > states[0].start]
    for section in logs[1:] + note.named("history")[1:]:
        yield "duplicate-log", section.start, f"A second `{heading(section.name)}`. `pulse notes migrate` joins them."


def _check_mirrors(note: Note) -> _Faults:
    drifted = drifted_keys(note)
    for key in CACHED:
        cached = field_text(note.document.fields.get(key))
        if cached and key not in note.state:
            yield "missing-mirror", note.document.line_of(key), f"`{key}` is in the frontmatter but not in State."
        elif key in drifted and not cached:
            yield "missing-mirror", note.state[key].start, f"`{key}` is in State but not in the frontmatter."
        elif key in drifted:
            message = f"`{key}` is “{cached}” here, but “{mirror(note.state[key].value)}” in State."
            yield "cache-drift", note.document.line_of(key), message
    for key, value in current_values(note).items():
        if key in DATED and any(map(str.isdigit, value)) and not first_day(mirror(value)):
            line = note.state[key].start if key in note.state else note.document.line_of(key)
            yield "unclear-date", line, f"`{key}` is “{mirror(value)}”, which is not one date. Write it as 2026-03-06."


def _check_state(note: Note, today: date) -> _Faults:
    first_line: dict[str, int] = {}
    for bullet in note.bullets:
        if first_line.setdefault(bullet.key, bullet.start) != bullet.start:
            yield "duplicate-key", bullet.start, f"`{bullet.key}` is also on line {first_line[bullet.key] + 1}."
        if not bullet.sources and bullet.key not in UNSOURCED_KEYS:
            yield "state-sources", bullet.start, f"`{bullet.key}` {_lack_of_source(bullet)}."
        if has_double_source(bullet):
            yield "double-src", bullet.start, f"`{bullet.key}` has more than one source. Keep one, or join two with +."
        yield from _check_sources(bullet.start, bullet.sources)
    if (action := note.state.get("next_action")) and has_passed(action, today):
        yield "stale-next-action", action.start, "The date of `next_action` has passed."


def _check_log(note: Note, name: str, known: KnownNames) -> _Faults:
    for entry in note.entries:
        if not entry.day:
            yield "unclear-date", entry.start, "This entry does not start with one date. Write it as 2026-03-06."
        if entry.sources:
            yield from _check_sources(entry.items["src"].start, entry.sources)
        else:
            yield "log-sources", entry.start, f"This entry {_lack_of_source(entry)}."
        if missing := missing_mentions(entry.summary, entry.mentions, known, name):
            yield "mentions", entry.items["summary"].start, f"`mentions` lacks {wikilinks(missing)}."
    for (above, _), (below, line) in pairwise((entry.day, entry.start) for entry in note.entries if entry.day):
        if below > above:
            yield "log-order", line, f"{below} stands below {above}. The newest entry comes first."
    for key, entry in unpromoted_facts(note).items():
        yield "unpromoted", entry.items["fact_scores"].start, f"`{key}` was routed to State, but has no bullet there."


def _lack_of_source(claim: Bullet | LogEntry) -> str:
    return "cites only its own note, which is no source" if claim.self_sources else "has no `src:`"


def _check_sources(line: int, sources: Sequence[str]) -> _Faults:
    for source in sources:
        if why := why_placeholder(source):
            yield "needs-upgrade", line, f"`{source}` leads to no message: {why}."


def _paths_at(root: Path, given: Path, paths: list[str]) -> list[str]:
    """Return the vault's paths that a typed file or folder stands for."""
    place = (given if given.exists() else root / given).resolve()
    if not place.exists():
        raise UsageError(f"There is no {given}, here or in {root}. Name a note or a folder of notes.")
    if not place.is_relative_to(root.resolve()):
        raise UsageError(f"{given} is outside the vault at {root}. Name its vault with --vault DIR.")
    relative = place.relative_to(root.resolve())
    return [path for path in paths if Path(path).is_relative_to(relative)] if place.is_dir() else [str(relative)]


def _entity_names(vault: Vault, paths: Iterable[str], types: Sequence[str]) -> Iterator[list[str]]:
    for path in sorted(paths):
        with suppress(BadInputError):  # It is reported when the note is linted.
            fields = Document(_read_text(vault, path)).fields
            if is_entity(fields, types):
                yield entity_names(file_stem(path), fields)


def _read_text(vault: Vault, path: str) -> str:
    try:
        return (vault.read(path) or b"").decode()
    except OSError as error:
        raise BadInputError(f"it cannot be read ({error.strerror})") from None
    except UnicodeDecodeError:
        raise BadInputError("it is not UTF-8 text; save it as UTF-8") from None
