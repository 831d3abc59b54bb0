"""Forgets again, in a backup that is being restored, whatever was forgotten since it was made."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from datetime import UTC
from pathlib import Path

from canon.database import Database
from canon.errors import CanonError
from canon.kinds import OBLIGATION_KINDS, Kind, file_stem
from canon.store import Canon
from canon.vault import ScratchVault, Vault
from pulse.clock import system_clock
from pulse.forget import unfinished
from pulse.forget.everywhere import plans_for
from pulse.forget.marks import FILE_NAME, ForgetRequest, Forgotten, at_marked_paths, requests_for
from pulse.forget.plan import carry_out, finish
from pulse.home import Home
from pulse.language.names import is_among


@dataclass
class Since:
    """What is known of the time after a backup."""

    forgotten: Forgotten = field(default_factory=Forgotten)
    stems: set[str] = field(default_factory=set)
    """The names of the files that there are."""


def forgotten_in(home: Home, vaults: Iterable[Path]) -> Since:
    """Read what a home and some vaults have forgotten. Any of them may be missing or damaged."""
    since = Since()
    for vault in map(Vault, dict.fromkeys(vaults)):
        with suppress(CanonError, OSError):
            paths = list(vault.listing().stats)
            since.stems.update(map(file_stem, paths))
            # A sync tool's copy counts too.
            for path in (path for path in paths if file_stem(path).startswith(file_stem(FILE_NAME))):
                since.forgotten.add_from((vault.read(path) or b"").decode(errors="replace"))
    if home.database_path.exists():
        with suppress(CanonError, sqlite3.Error), closing(Database(home.database_path, system_clock(UTC))) as database:
            canon = Canon(database, ScratchVault())
            since.forgotten.add_from_canon(canon)
            since.stems.update(file_stem(record.path) for record in canon.index.present())
    return since


def forget_again(home: Home, canon: Canon, since: Since) -> tuple[int, list[str]]:
    """Forget in an unpacked backup what it does not know to be forgotten.

    Returns how many targets that were, and the files that are left because they share no more than a path with one.
    """
    known = Forgotten()
    known.add_from_canon(canon)
    keys = set(since.forgotten.keys).difference(known.keys)
    marks = [mark for mark in since.forgotten.marks if mark not in known.marks]
    if not (keys or marks):
        return 0, []
    canon.sync()
    if unfinished(canon) is not None:
        finish(canon)
    count = 0
    for requests in (requests_for(canon, marks), _requests_for_keys(canon, keys, since.stems)):
        for plan in plans_for(home, canon, requests):
            carry_out(home, canon, plan)
            count += 1
    since.forgotten.save(canon)
    return count, at_marked_paths(canon, marks)


def _requests_for_keys(canon: Canon, keys: set[str], stems: set[str]) -> Iterator[ForgetRequest]:
    """Yield the Tasks that are gone and whose messages were forgotten, after their people if those are gone too.

    Release 0.1.0 left no marks, so the keys are all that tells of what it forgot.
    """
    gone = [record for record in canon.index.present() if file_stem(record.path) not in stems]
    obligations = [record for record in gone if record.kind in OBLIGATION_KINDS]
    theirs = [record for record in obligations if keys.intersection(record.fields.get("evidence_keys", ()))]
    people = [name for record in theirs for name in record.people]
    notes = [record for record in gone if record.kind is Kind.ENTITY and is_among(file_stem(record.path), people)]
    yield from (ForgetRequest(record.path) for record in (*notes, *theirs))
