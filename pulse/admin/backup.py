"""One zip file with the vault and the home, and the way back from it. Secrets are in neither."""

import logging
import os
import shutil
import sqlite3
import tempfile
import time
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import AwareDatetime, BaseModel, ValidationError

from canon.database import prepare_restored_copy
from canon.errors import CanonError, StorageError
from canon.history import OWNER
from canon.store import Canon
from canon.text import printable
from pulse.admin.setup import VAULT_FILES
from pulse.errors import UsageError
from pulse.home import Home, config_file
from pulse.home.identity import CONVERSATIONS
from pulse.home.secrets import secret_files

log = logging.getLogger(__name__)
BACKUP_VERSION = 1
_MANIFEST = "pulse-backup.json"
_DATABASE = "pulse.db"
# Named one by one, so that nothing else in the home can slip in. A home counts as there once it has the last.
_HOME_FILES = (_DATABASE, "hash.key", "resident.json", "paused", "config.toml")


class Manifest(BaseModel):
    version: int
    made_at: AwareDatetime
    vault: Path


@dataclass
class Backup:
    path: Path
    files: int = 0
    left_out: list[str] = field(default_factory=list)


@dataclass
class Restored:
    home: Path
    vault: Path
    made_at: AwareDatetime
    kept_vault: bool
    """A vault was there, and is taken to be newer than the backup's."""
    set_aside: list[Path]


def back_up(home: Home, canon: Canon, target: Path) -> Backup:
    """Write the home and the vault to `target`, which appears only once it is whole."""
    if target.exists() and not _may_overwrite(target):
        raise UsageError(f"{target} exists and is no Pulse backup, so it is left alone. Name a new file.")
    if not target.parent.is_dir():
        raise UsageError(f"There is no folder {target.parent}. Make it, or name another place.")
    backup = Backup(target)
    vault = home.config.vault.resolve()
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".pulse-backup-") as folder:
        partial, database = Path(folder, "backup.zip"), Path(folder, _DATABASE)
        excluded = (target, Path(folder), home.path, *secret_files(home.path, home.config))
        partial.touch(0o600)
        with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive, canon.db.lock():
            canon.sync()
            manifest = Manifest(version=BACKUP_VERSION, made_at=home.clock(), vault=home.config.vault)
            archive.writestr(_MANIFEST, manifest.model_dump_json())
            canon.db.save_copy(database)
            for file in [database, *(home.path / name for name in _HOME_FILES[1:])]:
                if file.exists():
                    archive.write(file, f"home/{file.name}")
            for file in _vault_files(vault, {path.resolve() for path in excluded}, backup.left_out):
                archive.write(file, f"vault/{file.relative_to(vault)}")
                backup.files += 1
        with partial.open("rb") as written:
            os.fsync(written.fileno())
        partial.replace(target)
    return backup


def restore_backup(home: Home, source: Path, vault: Path | None = None, *, replace: bool = False) -> Restored:
    """Bring back a home and its vault. Nothing is overwritten: with `replace`, what is in the way is moved aside."""
    unused, blank_vault = _left_by_init(home)
    if home.config_path.exists() and not (replace or unused):
        raise UsageError(
            f"There is a Pulse at {home.path} already. `pulse register --restore` brings back a lost vault from it. "
            "To go back to the backup, add --replace, which moves the present home and vault aside."
        )
    try:
        with zipfile.ZipFile(source) as archive:
            manifest = Manifest.model_validate_json(archive.read(_MANIFEST))
            if manifest.version > BACKUP_VERSION:
                raise UsageError(f"{source} was written by a newer Pulse. Upgrade Pulse.")
            home.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            with home.wake_lock() as ours:
                if not ours:
                    raise UsageError("A wake is running. Try again when it has ended.")
                with suppress(UsageError, CanonError):  # The home may have no settings, or broken ones.
                    vault = vault or home.config.vault
                vault = (vault or manifest.vault).absolute()
                return _unpack(archive, manifest, home, vault, replace or vault == blank_vault)
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValidationError, sqlite3.DatabaseError):
        raise UsageError(f"{source} is damaged or is no Pulse backup. Nothing was changed; try another.") from None
    except (FileNotFoundError, IsADirectoryError):
        raise UsageError(f"There is no file {source}. Name one that `pulse backup` wrote.") from None


def _may_overwrite(path: Path) -> bool:
    with suppress(zipfile.BadZipFile, OSError), zipfile.ZipFile(path) as archive:
        return _MANIFEST in archive.namelist()
    return path.is_file() and not path.stat().st_size  # As mktemp leaves it.


def _vault_files(folder: Path, excluded: set[Path], left_out: list[str]) -> Iterator[Path]:
    """Yield the files to back up, and add to `left_out` those that the owner might miss."""
    for path in sorted(set(folder.iterdir()) - excluded):
        if path.name == ".git" or not _can_be_zipped(path):
            left_out.append(printable(str(path)))
        elif path.is_dir():
            yield from _vault_files(path, excluded, left_out)
        else:
            yield path


def _can_be_zipped(path: Path) -> bool:
    plain = (path.is_dir() or path.is_file()) and not path.is_symlink()
    utf8_name = os.fsencode(path.name).decode(errors="replace") == path.name
    return plain and utf8_name and os.access(path, os.R_OK)


def _left_by_init(home: Home) -> tuple[bool, Path | None]:
    """Return whether the home has never been used, and its vault if that has nothing of the owner's either."""
    with suppress(UsageError, CanonError, sqlite3.Error), home.open() as canon:
        if not (home.config.sources or home.config.channels or canon.wakes.last_at()):
            canon.sync()
            vault = home.config.vault
            starters = {vault / path for path in VAULT_FILES}
            edited = canon.history.has_author(OWNER)
            blank = not edited and all(path in starters or path.is_dir() for path in vault.rglob("*"))
            return True, vault if blank else None
    return False, None


def _unpack(archive: zipfile.ZipFile, manifest: Manifest, home: Home, given_vault: Path, replace: bool) -> Restored:
    """Unpack and check everything beside its place, and only then move it in."""
    vault = given_vault.resolve()  # A link to the vault stays a link.
    if vault.exists() and not vault.is_dir():
        raise UsageError(f"{given_vault} is a file. Give an empty folder with --vault.")
    keep_vault = not replace and vault.is_dir() and any(vault.iterdir())
    vault.parent.mkdir(parents=True, exist_ok=True)
    if sum(member.file_size for member in archive.infolist()) > shutil.disk_usage(vault.parent).free:
        raise StorageError(f"There is not enough room for the backup at {vault.parent}. Free some, or give --vault.")
    with (
        tempfile.TemporaryDirectory(dir=home.path, prefix=".restoring-") as for_home,
        tempfile.TemporaryDirectory(dir=vault.parent, prefix=".restoring-") as for_vault,
    ):
        present = [name for name in _HOME_FILES if f"home/{name}" in archive.namelist()]
        archive.extractall(for_home, [f"home/{name}" for name in {*present, _DATABASE, "config.toml"}])
        if not keep_vault:
            _extract_vault(archive, for_vault)
        unpacked = Home(Path(for_home, "home"))
        _prepare_home(unpacked, given_vault, keep_vault)
        suffix = f"before-restore-{Path(for_home).name.removeprefix('.restoring-')}"
        set_aside = _move_home_aside(home, suffix)
        if not keep_vault:
            if vault.exists() and any(vault.iterdir()):
                set_aside.append(vault.rename(vault.with_name(f"{vault.name}.{suffix}")))
            Path(for_vault, "vault").replace(vault)
        for name in present:
            (unpacked.path / name).chmod(0o600)
            (unpacked.path / name).replace(home.path / name)
    log.info("restored a backup (vault kept: %s)", keep_vault)
    return Restored(home.path, given_vault, manifest.made_at, keep_vault, set_aside)


def _extract_vault(archive: zipfile.ZipFile, folder: str) -> None:
    """Extract the vault's files with their modes, and the dates by which notes are tended. zipfile keeps neither."""
    for member in archive.infolist():
        if member.filename.startswith("vault/"):
            file = archive.extract(member, folder)
            modified = time.mktime((*member.date_time, 0, 0, -1))
            os.utime(file, (modified, modified))
            if mode := member.external_attr >> 16 & 0o777:
                Path(file).chmod(mode)


def _prepare_home(unpacked: Home, vault: Path, keep_vault: bool) -> None:
    """Point an unpacked home at its vault and open it, which refuses a newer format and migrates an older one."""
    if config_file.load(unpacked.config_path).vault != vault:
        with config_file.editing(unpacked.config_path) as settings:
            settings["vault"] = str(vault)
    prepare_restored_copy(unpacked.database_path)
    with unpacked.open() as canon:
        conversations = canon.state.all(CONVERSATIONS)
        texts = (path.read_text("utf-8", "replace") for path in vault.rglob("resident-pulse.md"))
        if keep_vault and not any(conversation in text for text in texts for conversation in conversations):
            raise UsageError(f"{vault} is not the vault of this backup. Give an empty folder with --vault.")


def _move_home_aside(home: Home, suffix: str) -> list[Path]:
    names = (*reversed(_HOME_FILES), f"{_DATABASE}-wal", f"{_DATABASE}-shm")
    files = [home.path / name for name in names if (home.path / name).exists()]
    if not files:
        return []
    aside = home.path / suffix
    aside.mkdir()
    for file in files:
        file.rename(aside / file.name)
    return [aside]
