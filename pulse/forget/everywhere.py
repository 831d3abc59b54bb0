"""Forgets in the home and its vault, and in the copies of them that a backup or a restore has left."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from canon.database import Database
from canon.errors import CanonError, NotFoundError, StorageError
from canon.store import Canon
from canon.vault import ScratchVault, Vault
from pulse.errors import PulseError, UsageError
from pulse.forget import unfinished
from pulse.forget.copies import BACKING_UP, RESTORING, AsideCopy, remove_scratch, scratch_folders, set_aside
from pulse.forget.marks import ForgetRequest, at_marked_paths, mark_of, requests_for
from pulse.forget.plan import Plan, PlanLine, carry_out, files_touched, finish, make_plan
from pulse.home import Home


@dataclass
class Forgetting:
    plan: Plan
    scratch: list[Path]
    """The temporary folders of a killed backup or restore, which go whole."""
    aside: list[AsideCopy]
    """Those that hold something of the target."""

    @property
    def is_empty(self) -> bool:
        return self.plan.is_empty and not (self.scratch or self.aside)


def search(home: Home, canon: Canon, typed: str, also: Sequence[str]) -> Forgetting:
    """Work out what forgetting a person or a record would change."""
    plan = make_plan(home, canon, typed, also)
    found = Forgetting(plan, scratch_folders(home, canon.vault.root, BACKING_UP, RESTORING), [])
    for copy in set_aside(home, canon.vault.root):
        try:
            with _opened(home, copy) as (its_home, its_canon):
                plans = list(plans_for(its_home, its_canon, _requests(canon, plan, its_canon)))
                unsure = set(at_marked_paths(its_canon, [mark_of(canon, plan.target)]))
        except (PulseError, CanonError, sqlite3.DatabaseError, OSError):
            why = "`pulse restore` set it aside, and it cannot be searched; delete it"
            plan.left += (PlanLine(str(path), why) for path in copy.paths)
            continue
        if plans:
            found.aside.append(copy)
        left = [line for its_plan in plans for line in its_plan.left if copy.vault]
        unsure -= {record.path for its_plan in plans for record in its_plan.target.records}
        left += (PlanLine(path, "it has the same path, but may be another note") for path in sorted(unsure))
        plan.left += (replace(line, path=str(copy.paths[-1] / line.path)) for line in dict.fromkeys(left))
    return found


def apply(home: Home, canon: Canon, shown: Forgetting, search_again: Callable[[], Forgetting]) -> None:
    """Search again under the locks, and carry that out unless it touches a file that the owner was not shown."""
    with ExitStack() as locks:
        for name, running in (("wake", "A wake"), ("tend", "`pulse tend`")):
            if not locks.enter_context(home.lock(name)):
                raise PulseError(f"{running} is running, so nothing was forgotten. Try again in a minute.")
        locks.enter_context(canon.db.lock())
        found = search_again()
        if files_touched(found.plan) - files_touched(shown.plan):
            raise PulseError("The vault has changed meanwhile, so nothing was forgotten. Run the command again.")
        # The home comes last: until it has forgotten, the command can be repeated.
        remove_scratch(home, canon.vault.root, BACKING_UP, RESTORING)
        for copy in found.aside:
            with _opened(home, copy) as (its_home, its_canon):
                for plan in plans_for(its_home, its_canon, _requests(canon, found.plan, its_canon)):
                    carry_out(its_home, its_canon, plan)
        carry_out(home, canon, found.plan)


def plans_for(home: Home, canon: Canon, requests: Iterable[ForgetRequest]) -> Iterator[Plan]:
    """Yield a plan for each request that finds something in a copy. Each is made once the last has been used."""
    for request in requests:
        try:
            plan = make_plan(home, canon, request.typed, request.also)
        except (NotFoundError, UsageError):  # It went with an earlier one, or is a name that several have there.
            continue
        if not plan.is_empty:
            yield plan


def _requests(canon: Canon, plan: Plan, copy: Canon) -> list[ForgetRequest]:
    target = plan.target
    requests = list(requests_for(copy, [mark_of(canon, target)]))
    # The copy may be the only one to know them.
    return requests if target.records else [*requests, ForgetRequest(target.label, target.names)]


@contextmanager
def _opened(home: Home, copy: AsideCopy) -> Iterator[tuple[Home, Canon]]:
    """Open what a restore set aside. Either half may be missing, and then is stood in for in memory."""
    its_home = Home(copy.home, home.clock) if copy.home and (copy.home / home.config_path.name).exists() else home
    stored = copy.home / home.database_path.name if copy.home else None
    vault = Vault(copy.vault) if copy.vault else ScratchVault()
    with closing(Database(stored if stored and stored.exists() else None, home.clock)) as database:
        canon = Canon(database, vault)
        if not copy.vault:
            vault.root = its_home.path
            canon.restore_vault()
        with suppress(StorageError):
            canon.sync()
        if unfinished(canon) is not None:
            finish(canon)
        yield its_home, canon
