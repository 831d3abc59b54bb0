"""Lints a folder of notes straight from its files, so that it needs no home."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from fnmatch import fnmatchcase
from pathlib import Path

from canon.document import Document
from canon.entities import entity_names, is_entity
from canon.errors import BadInputError
from canon.kinds import file_stem
from canon.vault import Vault
from pulse.errors import UsageError
from pulse.notes.lint import LintFinding, findings, unreadable
from pulse.notes.names import Known, known_from
from pulse.notes.shape import read_note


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


def survey(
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
