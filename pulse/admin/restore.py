"""Brings back a home and its vault from a backup. All is unpacked and checked beside its place before it moves in."""

import logging
import math
import os
import shutil
import sqlite3
import zipfile
import zlib
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from pydantic import ValidationError

from canon.database import Database, prepare_restored_copy
from canon.errors import CanonError, StorageError
from canon.history import OWNER
from canon.kinds import Kind
from canon.store import Canon
from canon.vault import Vault
from pulse.admin.archive import CONFIG, DATABASE, HOME_FILES, Manifest, extract_vault, read_manifest, unpacked_size
from pulse.admin.backup import vault_files
from pulse.admin.setup import VAULT_FILES
from pulse.admin.swap import Restored, Swap, finish_swap, run_swap
from pulse.admin.withheld import steps_to_set_up, take_back
from pulse.errors import UsageError
from pulse.forget.copies import ASIDE, RESTORING, new_scratch, note_place, remove_scratch
from pulse.forget.since import forget_again, forgotten_in
from pulse.home import Home, config_file
from pulse.home.identity import CONVERSATIONS
from pulse.home.private_files import is_visible_markdown
from pulse.home.secrets import secret_files

log = logging.getLogger(__name__)
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, UnicodeDecodeError, NotImplementedError, ValidationError)


def restore_backup(home: Home, source: Path, vault: Path | None = None, *, replace: bool = False) -> Restored:
    """Bring back a home and its vault. Nothing is overwritten: with `replace`, what is in the way is moved aside."""
    if not source.is_file() and not finish_swap(home):  # It may lie in a vault that is half moved.
        raise UsageError(f"There is no file {source}. Name one that `pulse backup` wrote.")
    try:
        with zipfile.ZipFile(source) as archive:
            manifest = read_manifest(archive, source)
            finished = finish_swap(home)
            if finished and finished.made_at == manifest.made_at:
                return finished
            return _restore(archive, manifest, home, vault, replace)
    except (*_DAMAGE, sqlite3.DatabaseError):
        raise UsageError(f"{source} is damaged or is no Pulse backup. Nothing was changed; try another.") from None


def _restore(archive: zipfile.ZipFile, manifest: Manifest, home: Home, given: Path | None, replace: bool) -> Restored:
    unused, blank_vault = _left_by_init(home)
    if home.config_path.exists() and not (replace or unused):
        raise UsageError(
            f"There is a Pulse at {home.path} already. `pulse register --restore` brings back a lost vault from it. "
            "To go back to the backup, add --replace, which moves the present home and vault aside."
        )
    present = None
    with suppress(UsageError, CanonError):  # The home may have no settings, or broken ones.
        present = home.config.vault
    given = (given or present or manifest.vault).absolute()
    vault = given.resolve()  # A link to the vault stays a link.
    keep_vault = not (replace or given == blank_vault) and vault.is_dir() and any(vault.iterdir())
    home.path.mkdir(mode=0o700, parents=True, exist_ok=True)
    with ExitStack() as locks:
        if not all(locks.enter_context(home.lock(name)) for name in ("wake", "tend")):
            raise UsageError("A wake or `pulse tend` is running. Try again when it has ended.")
        _prepare_place(archive, home, vault, keep_vault)
        is_present_vault = present is not None and present.resolve() == vault
        restore = _Restore(archive, manifest, home, given, vault, keep_vault, is_present_vault)
        try:
            swap = restore.unpack([vault, manifest.vault, *filter(None, [present])])
        except BaseException:
            remove_scratch(home, vault, RESTORING)
            raise
        locks.enter_context(home.lock(home.database_path.stem, math.inf))  # Any other command's write ends first.
        run_swap(home, swap)
    log.info("restored a backup (vault kept: %s)", keep_vault)
    return swap.result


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


def _prepare_place(archive: zipfile.ZipFile, home: Home, vault: Path, keep_vault: bool) -> None:
    if vault.exists() and not vault.is_dir():
        raise UsageError(f"{vault} is a file. Give an empty folder with --vault.")
    if not keep_vault and (home.path.resolve().is_relative_to(vault) or vault.is_mount()):
        raise UsageError(f"{vault} holds the home or is a whole disk, so it cannot be replaced. Give another --vault.")
    vault.parent.mkdir(parents=True, exist_ok=True)
    note_place(home, vault)
    remove_scratch(home, vault, RESTORING)
    for folder in (vault.parent, home.path):
        needed = unpacked_size(archive) if folder != home.path else archive.getinfo(f"home/{DATABASE}").file_size
        if needed > shutil.disk_usage(folder).free:
            raise StorageError(f"There is not enough room for the backup at {folder}. Free some, or give --vault.")


@dataclass
class _Restore:
    archive: zipfile.ZipFile
    manifest: Manifest
    home: Home
    given_vault: Path
    vault: Path
    keep_vault: bool
    is_present_vault: bool

    def unpack(self, newer_vaults: list[Path]) -> Swap:
        """Unpack the backup, bring it up to date with what was forgotten since, and plan its way in."""
        for_home = new_scratch(self.home, RESTORING, self.home.path)
        # A vault that is kept may lie where nothing can be made beside it, and only the database is moved in.
        for_vault = for_home if self.keep_vault else new_scratch(self.home, RESTORING, self.vault.parent)
        unpacked, unpacked_vault = Home(for_home / "home"), for_vault / "vault"
        self._extract(for_home, for_vault)
        withheld = self._prepare_home(unpacked)
        forgotten = forgotten_in(self.home, newer_vaults)
        with closing(Database(unpacked.database_path, unpacked.clock)) as database:
            canon = Canon(database, Vault(unpacked_vault))
            is_own = self._is_own_vault(canon)
            if self.keep_vault and not is_own:
                raise UsageError(f"{self.vault} is not the vault of this backup. Give an empty folder with --vault.")
            count, unsure = forget_again(unpacked, canon, forgotten)
        swap = self._plan_swap(unpacked, unpacked_vault, hands_on=is_own or self.is_present_vault)
        is_there = os.path.lexists
        swap.scratch = [for_home, for_vault]
        swap.result.forgotten = count
        swap.result.left = unsure
        swap.result.missing_files = [path for path in self.manifest.left_out if not is_there(self.vault / path)]
        # The secrets stay where they are, so the new settings are held against the present home's.
        settled = Home(self.home.path)
        settled.config = unpacked.config
        swap.result.to_set_up = steps_to_set_up(settled, withheld, self.manifest.secrets)
        return swap

    def _extract(self, for_home: Path, for_vault: Path) -> None:
        held = [name for name in HOME_FILES if f"home/{name}" in self.archive.namelist()]
        try:
            self.archive.extractall(for_home, [f"home/{name}" for name in {*held, DATABASE, CONFIG}])
            extract_vault(self.archive, for_vault, is_visible_markdown if self.keep_vault else bool)
        except (FileExistsError, NotADirectoryError, IsADirectoryError):  # One path is both a file and a folder.
            raise zipfile.BadZipFile from None

    def _prepare_home(self, unpacked: Home) -> list[tuple[str, ...]]:
        """Point an unpacked home at its vault, and return the settings that it still lacks."""
        if config_file.load(unpacked.config_path).vault != self.given_vault:
            with config_file.editing(unpacked.config_path) as settings:
                settings["vault"] = str(self.given_vault)
        prepare_restored_copy(unpacked.database_path)
        return take_back(unpacked.config_path, self.home.config_path, self.manifest.withheld)

    def _is_own_vault(self, canon: Canon) -> bool:
        """Whether the folder is this backup's vault. One that is replaced must not merely have it somewhere inside."""
        residents = [self.vault / record.path for record in canon.index.every() if record.kind is Kind.RESIDENT]
        files = self.vault.rglob("resident-pulse.md") if self.keep_vault else filter(Path.is_file, residents)
        conversations = canon.state.all(CONVERSATIONS)
        texts = (file.read_text("utf-8", "replace") for file in files)
        return any(conversation in text for text in texts for conversation in conversations)

    def _plan_swap(self, unpacked: Home, unpacked_vault: Path, *, hands_on: bool) -> Swap:
        home, vault = self.home, self.vault
        aside = home.path / f"{ASIDE}{os.urandom(4).hex()}"
        names = (*reversed(HOME_FILES), f"{DATABASE}-wal", f"{DATABASE}-shm")
        outgoing = [(home.path / name, aside / name) for name in names if (home.path / name).exists()]
        result = Restored(
            home=home.path, vault=self.given_vault, made_at=self.manifest.made_at, kept_vault=self.keep_vault
        )
        result.set_aside = [aside] if outgoing else []
        kept = []
        if not self.keep_vault and vault.exists() and any(vault.iterdir()):
            result.set_aside.append(vault.with_name(f"{vault.name}.{aside.name}"))
            outgoing.append((vault, result.set_aside[-1]))
            kept = vault_files(vault, secret_files(home.path, unpacked.config)).left_out if hands_on else []
        incoming = [(unpacked.path / name, home.path / name) for name in HOME_FILES if (unpacked.path / name).exists()]
        for file, _ in incoming:
            file.chmod(0o600)
        return Swap(
            outgoing=outgoing,
            vault=None if self.keep_vault else (unpacked_vault, vault),
            kept=[quote(os.fsencode(path)) for path in kept],
            incoming=incoming,
            scratch=[],
            result=result,
        )
