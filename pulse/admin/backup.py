"""Writes the vault and the home to one zip file, without their secrets."""

import os
import shutil
import zipfile
from dataclasses import dataclass, field
from pathlib import Path

from canon.store import Canon
from canon.text import printable
from pulse.admin.archive import BACKUP_VERSION, CONFIG, DATABASE, HOME_FILES, Manifest, is_too_long, why_refused
from pulse.admin.withheld import stored_secrets, without_secrets
from pulse.errors import UsageError
from pulse.forget.copies import BACKING_UP, new_scratch, note_place, remove_scratch
from pulse.home import Home
from pulse.home.private_files import BACKUP_MANIFEST, is_backup, is_private, may_hold_harmless_files
from pulse.home.secrets import secret_files

_CLUTTER = (".DS_Store", ".pulse-tmp")  # Nobody misses a file whose name ends so.


@dataclass
class Backup:
    path: Path
    files: int = 0
    left_out: list[str] = field(default_factory=list)
    withheld: list[str] = field(default_factory=list)
    """The settings that may hold a secret."""


@dataclass
class VaultFiles:
    """A vault's files by their paths in it. A folder that is left out whole is listed once."""

    taken: list[str] = field(default_factory=list)
    empty_folders: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)


def back_up(home: Home, canon: Canon, target: Path) -> Backup:
    """Write the home and the vault to `target`, which appears only once it is whole."""
    if target.exists() and not _may_overwrite(target):
        raise UsageError(f"{target} exists and is no Pulse backup, so it is left alone. Name a new file.")
    if not target.parent.is_dir():
        raise UsageError(f"There is no folder {target.parent}. Make it, or name another place.")
    vault = home.config.vault.resolve()
    with canon.db.lock():  # To the end, so that no forgetting falls between a copy and its rename.
        canon.sync()
        note_place(home, target)
        remove_scratch(home, vault, BACKING_UP)
        files = vault_files(vault, [*secret_files(home.path, home.config), home.path], unlisted=target)
        scratch = new_scratch(home, BACKING_UP, target.parent)
        try:
            manifest = _write(home, canon, files, scratch / "backup.zip")
            (scratch / "backup.zip").replace(target)
        finally:
            shutil.rmtree(scratch)
    left_out = [printable(str(vault / path)) for path in files.left_out]
    return Backup(target, len(files.taken), left_out, [".".join(key) for key in manifest.withheld])


def vault_files(vault: Path, secrets: list[Path], unlisted: Path | None = None) -> VaultFiles:
    """Sort a vault's files into those that a backup takes, and those that may hold a secret or do not fit in one."""
    files = VaultFiles()
    private = {path.resolve() for path in secrets}
    unlisted = unlisted and unlisted.resolve()
    folders = [vault]
    while folders:
        folder = folders.pop()
        inside = sorted(folder.iterdir())
        if not inside:
            files.empty_folders.append(str(folder.relative_to(vault)))
        for file in inside:
            path = str(file.relative_to(vault))
            if file == unlisted or path.endswith(_CLUTTER):
                continue
            if file in private or is_too_long(path) or not _can_be_zipped(file):
                files.left_out.append(path)
            elif file.is_dir() and may_hold_harmless_files(path):
                folders.append(file)
            elif file.is_dir() or is_private(vault, path):
                files.left_out.append(path)
            else:
                files.taken.append(path)
    files.left_out.sort()
    return files


def _write(home: Home, canon: Canon, files: VaultFiles, partial: Path) -> Manifest:
    settings, withheld = without_secrets(home.config_path.read_text(encoding="utf-8-sig"))
    manifest = Manifest(
        version=BACKUP_VERSION,
        made_at=home.clock(),
        vault=home.config.vault,
        left_out=list(map(printable, files.left_out)),
        withheld=withheld,
        secrets=stored_secrets(home),
    )
    database = partial.with_name(DATABASE)
    canon.db.save_copy(database)
    partial.touch(0o600)
    with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        archive.writestr(BACKUP_MANIFEST, manifest.model_dump_json())
        archive.write(database, f"home/{DATABASE}")
        archive.writestr(f"home/{CONFIG}", settings)
        for name in HOME_FILES:
            if name not in (DATABASE, CONFIG) and (home.path / name).exists():
                archive.write(home.path / name, f"home/{name}")
        for path in (*files.taken, *files.empty_folders):
            archive.write(home.config.vault / path, f"vault/{path}")
    if why := why_refused(archive, partial.stat().st_size):
        raise UsageError(f"No backup was made: it could not be restored, because {why}. Take files out of the vault.")
    with partial.open("rb") as written:
        os.fsync(written.fileno())
    return manifest


def _may_overwrite(path: Path) -> bool:
    return is_backup(path) or (path.is_file() and not path.stat().st_size)  # Empty, as mktemp leaves it.


def _can_be_zipped(path: Path) -> bool:
    plain = (path.is_dir() or path.is_file()) and not path.is_symlink()
    utf8_name = os.fsencode(path.name).decode(errors="replace") == path.name
    return plain and utf8_name and os.access(path, os.R_OK)
