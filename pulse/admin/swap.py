"""The renames that put a restored home and vault in place. They are written down first, so that a kill loses none.

The settings leave first and arrive last. In between no command opens the home, and the next `restore` or `forget`
finishes the swap. Once there are settings, of any origin, a swap that is still written down counts for nothing.
"""

import os
import shutil
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote_to_bytes

from pydantic import AwareDatetime, BaseModel

from pulse.errors import UsageError
from pulse.home import Home
from pulse.home.config_file import write_private

_JOURNAL = "restoring.json"


class Restored(BaseModel):
    home: Path
    vault: Path
    made_at: AwareDatetime
    kept_vault: bool
    """A vault was there, and is taken to be newer than the backup's."""
    set_aside: list[Path] = []
    forgotten: int = 0
    """How many people and records were forgotten since the backup, and stay so."""
    left: list[str] = []
    """Files that have the path of a forgotten one, and nothing else to show that they are the same."""
    missing_files: list[str] = []
    """What the backup left out of the vault, and is not there."""
    to_set_up: list[str] = []


class Swap(BaseModel):
    outgoing: list[tuple[Path, Path]]
    """What is moved aside."""
    vault: tuple[Path, Path] | None
    kept: list[str]
    """What the old vault hands on to the new, since no backup holds it. Each path is quoted as in a URL."""
    incoming: list[tuple[Path, Path]]
    """The files of the home."""
    scratch: list[Path]
    result: Restored


def run_swap(home: Home, swap: Swap) -> None:
    write_private(home.path / _JOURNAL, swap.model_dump_json())
    _carry_out(home, swap)


def finish_swap(home: Home) -> Restored | None:
    """Finish a restore that was killed while it moved things, if there is one."""
    journal = home.path / _JOURNAL
    if not journal.exists():
        return None
    with home.wake_lock() as ours:
        if not ours:
            raise UsageError("A wake or a restore is running. Try again when it has ended.")
        if home.config_path.exists() or not journal.exists():
            journal.unlink(missing_ok=True)
            return None
        swap = Swap.model_validate_json(journal.read_bytes())
        _carry_out(home, swap)
        return swap.result


def _carry_out(home: Home, swap: Swap) -> None:
    for old, new in swap.outgoing:
        _move_if_vacant(old, new)
    if swap.vault:
        unpacked, vault = swap.vault
        if unpacked.exists():
            unpacked.replace(vault)
        aside = dict(swap.outgoing).get(vault, vault)
        for path in (os.fsdecode(unquote_to_bytes(quoted)) for quoted in swap.kept):
            with suppress(NotADirectoryError, FileExistsError):  # The backup has a file where its folder was.
                _move_if_vacant(aside / path, vault / path)
    for old, new in swap.incoming:
        _move_if_vacant(old, new)
    (home.path / _JOURNAL).unlink()
    for folder in swap.scratch:
        shutil.rmtree(folder, ignore_errors=True)


def _move_if_vacant(old: Path, new: Path) -> None:
    if os.path.lexists(old) and not os.path.lexists(new):
        new.parent.mkdir(parents=True, exist_ok=True)
        old.rename(new)
