"""The format of a backup: one zip file with a manifest, `home/` and `vault/`. It checks one before it is unpacked."""

import os
import time
import zipfile
from collections.abc import Callable
from pathlib import Path

from pydantic import AwareDatetime, BaseModel

from pulse.errors import UsageError
from pulse.home.private_files import BACKUP_MANIFEST

BACKUP_VERSION = 1
DATABASE = "pulse.db"
CONFIG = "config.toml"
HOME_FILES = (DATABASE, "hash.key", "resident.json", "paused", CONFIG)
"""Named one by one, so that nothing else in the home can slip in. A home counts as there once it has the last."""
_MAX_DEPTH = 100
_MAX_NAME_BYTES = 255
_MAX_PATH_BYTES = 1000
_MAX_FILES = 1_000_000
_MAX_SETTINGS_BYTES = 20_000_000
_MAX_RATIO = 100  # Notes pack to a third, and the database to a fifth.
_ANY_RATIO_BYTES = 200_000_000
_ENCRYPTED = 0x1


class Manifest(BaseModel):
    version: int
    made_at: AwareDatetime
    vault: Path
    left_out: list[str] = []
    """Paths in the vault."""
    withheld: list[tuple[str, ...]] = []
    """The settings that may hold a secret, each as its way through the tables."""
    secrets: list[str] = []
    """The names under which the home stored one."""


def is_too_long(path: str) -> bool:
    names = os.fsencode(path).split(b"/")
    too_deep = len(names) > _MAX_DEPTH
    return too_deep or len(os.fsencode(path)) > _MAX_PATH_BYTES or max(map(len, names)) > _MAX_NAME_BYTES


def unpacked_size(archive: zipfile.ZipFile) -> int:
    """Return the size that an archive declares. zipfile unpacks no more than that."""
    return sum(member.file_size for member in archive.infolist())


def why_refused(archive: zipfile.ZipFile, packed_size: int) -> str | None:
    """Say, as a clause, what makes an archive unsafe to unpack."""
    members = archive.infolist()
    if len(members) > _MAX_FILES:
        return f"it holds more than {_MAX_FILES:,} files"
    if unpacked_size(archive) > max(_ANY_RATIO_BYTES, _MAX_RATIO * packed_size):
        return f"it would unpack to more than {_MAX_RATIO} times its size"
    for member in members:
        path = member.filename.removeprefix("vault/").removesuffix("/")
        if is_too_long(path):
            return f"a path in it is more than {_MAX_DEPTH} folders deep, or too long for a file's name"
        if path and {"", ".", "..", ".git"}.intersection(path.casefold().split("/")):
            return "a path in it leads out of the vault, or into a git repository"
        if member.flag_bits & _ENCRYPTED or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            return "it is encrypted, or packed in a way that Pulse does not use"
        is_settings = not member.filename.startswith("vault/") and member.filename != f"home/{DATABASE}"
        if is_settings and member.file_size > _MAX_SETTINGS_BYTES:
            return f"its settings are larger than {_MAX_SETTINGS_BYTES // 1_000_000} MB"
    return None


def read_manifest(archive: zipfile.ZipFile, source: Path) -> Manifest:
    """Return a backup's manifest, once the archive is checked."""
    if why := why_refused(archive, source.stat().st_size):
        raise UsageError(f"{source} is refused, because {why}. Nothing was changed; use one that `pulse backup` wrote.")
    manifest = Manifest.model_validate_json(archive.read(BACKUP_MANIFEST))
    if manifest.version > BACKUP_VERSION:
        raise UsageError(f"{source} was written by a newer Pulse. Upgrade Pulse.")
    return manifest


def extract_vault(archive: zipfile.ZipFile, folder: Path, is_wanted: Callable[[str], bool]) -> None:
    """Extract the vault's files with their modes, and the dates by which notes are tended. zipfile keeps neither."""
    (folder / "vault").mkdir()
    for member in archive.infolist():
        if member.filename.startswith("vault/") and is_wanted(member.filename):
            file = archive.extract(member, folder)
            modified = time.mktime((*member.date_time, 0, 0, -1))
            os.utime(file, (modified, modified))
            if (mode := member.external_attr >> 16 & 0o777) and not member.is_dir():
                Path(file).chmod(mode)
