"""Where `pulse backup` and `pulse restore` put copies of the home and the vault, so that none escapes `forget`."""

import json
import os
import re
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from adapters.sources.items import digest
from pulse.home import Home
from pulse.home.config_file import write_private

BACKING_UP = ".pulse-backup-"
RESTORING = ".restoring-"
ASIDE = "before-restore-"
_PLACES = "copies.json"


@dataclass(frozen=True, slots=True)
class AsideCopy:
    """What one restore moved out of its way."""

    home: Path | None
    vault: Path | None

    @property
    def paths(self) -> list[Path]:
        return [path for path in (self.home, self.vault) if path]


def note_place(home: Home, path: Path) -> None:
    """Remember that copies are about to be made beside a backup or a vault."""
    places = _places(home)
    if path not in places:
        kept = [place for place in places if not place.parent.is_dir() or _has_copies(home, place)]
        write_private(home.path / _PLACES, json.dumps([*map(str, kept), str(path)]))


def new_scratch(home: Home, kind: str, folder: Path) -> Path:
    """Make a private folder whose name tells whose it is."""
    scratch = folder / f"{kind}{_tag(home)}-{os.urandom(4).hex()}"
    scratch.mkdir(mode=0o700)
    return scratch


def scratch_folders(home: Home, vault: Path, *kinds: str) -> list[Path]:
    """Return the temporary folders of these kinds. Under that command's lock, each is one that a killed run left."""
    vault = vault.resolve()
    folders = {home.path, vault, vault.parent, *(place.parent for place in _places(home))}
    return sorted({path for folder in folders for kind in kinds for path in _scratch_in(home, folder, kind)})


def remove_scratch(home: Home, vault: Path, *kinds: str) -> None:
    for folder in scratch_folders(home, vault, *kinds):
        shutil.rmtree(folder)


def set_aside(home: Home, vault: Path) -> list[AsideCopy]:
    homes = {path.name: path for path in _folders_named(home.path, rf"{ASIDE}\w+")}
    vaults = {path.suffix[1:]: path for place in {vault.resolve(), *_places(home)} for path in _aside_of(place)}
    return [AsideCopy(homes.get(name), vaults.get(name)) for name in sorted(homes.keys() | vaults.keys())]


def _places(home: Home) -> list[Path]:
    with suppress(FileNotFoundError, ValueError):
        return list(map(Path, json.loads((home.path / _PLACES).read_bytes())))
    return []


def _has_copies(home: Home, place: Path) -> bool:
    return bool(_aside_of(place) or any(_scratch_in(home, place.parent, kind) for kind in (BACKING_UP, RESTORING)))


def _scratch_in(home: Home, folder: Path, kind: str) -> list[Path]:
    # Release 0.1.0 named them with eight random characters. The owner may give a folder such a name, as with a date.
    untagged = _folders_named(folder, rf"{re.escape(kind)}(?!\d+$)[a-z0-9_]{{8}}")
    tagged = _folders_named(folder, rf"{re.escape(kind)}{_tag(home)}-[0-9a-f]{{8}}")
    return [*tagged, *(path for path in untagged if _has_only_scratch(home, path, kind))]


def _has_only_scratch(home: Home, folder: Path, kind: str) -> bool:
    """Whether a folder holds what release 0.1.0 put in one of this kind, and nothing else."""
    try:
        names = {path.name for path in folder.iterdir()}
    except OSError:
        return False
    if kind == RESTORING:
        return names == ({"home"} if folder.parent == home.path else {"vault"})
    database = home.database_path.name
    journals = {f"{database}-{suffix}" for suffix in ("journal", "wal", "shm")}
    return names - journals == {"backup.zip", database}


def _aside_of(vault: Path) -> list[Path]:
    return _folders_named(vault.parent, rf"{re.escape(vault.name)}\.{ASIDE}\w+")


def _folders_named(folder: Path, pattern: str) -> list[Path]:
    with suppress(OSError):  # It may be on a disk that is not there.
        paths = [path for path in folder.iterdir() if re.fullmatch(pattern, path.name)]
        return [path for path in paths if path.is_dir() and not path.is_symlink()]
    return []


def _tag(home: Home) -> str:
    return digest(str(home.path.resolve()))[:8]
