"""Kills a real `tend`, `forget`, `backup` or `restore` at each step, and holds what follows to an unkilled run."""

import os
import re
import shutil
import sqlite3
import subprocess
import zipfile
import zlib
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from unittest import mock

from adapters import process
from pulse.git import Git
from pulse.git.objects import Objects
from tests.judge.scripted import Scripted
from tests.proof.kills import kill_at
from tests.proof.simulation import Report
from tests.proof.steps import watching
from tests.resident import Resident, at, files_under
from tests.tend.vaults import LIVED_IN, fill

ZOE = "Zoe Quaresma"
_OF_ZOE = re.compile(rb"quaresma|houseboat", re.IGNORECASE)
_RUN_ID = re.compile(rb"\d{8}-\d{4}-[0-9a-f]{6}")
_SMALL_VAULT = {"notes/Lunch.md": f"Soup with {ZOE} by the harbour.\n", ".env": "TOKEN=sesame\n", "photo.png": "pixels"}


@dataclass
class Scene:
    killed: tuple
    """The command."""
    then: tuple = ()
    """The next one, if it is another. Then the killed one may have done all of its work, or none."""
    kept: list[str] = field(default_factory=list)
    """Words of the owner's that some file must hold at every moment."""
    gone: re.Pattern | None = None
    """What nothing may hold after the next run."""
    gone_from_git: bytes | None = None


def tend(sam):
    fill(sam, LIVED_IN | {".plans/fenders.md": "Measure the hull.\n", ".env": "TOKEN=sesame\n"})
    sam.note("tasks/fenders.md", "---\nstatus: done\nclosed: 2026-01-05\n---\n# Buy fenders\n")
    kept = ["Finish with lime", "photos first", "blue one?", "Wire the money", "Measure the hull", "Buy fenders"]
    return Scene(("tend",), kept=kept, gone_from_git=b"sesame")


def forget(sam):
    _live(sam)
    sam.run("backup", sam.root / "pulse.zip")
    sam.run("restore", sam.root / "pulse.zip", "--replace")
    for thought in ("Kayaks", "Canoes"):
        sam.note("notes/Lunch.md", f"{thought}, said {ZOE}.\n")
        git(sam.vault, "stash", "push", "--message", f"{thought} and {ZOE}", "notes/Lunch.md")
    git(sam.vault, "notes", "add", "--message", f"As {ZOE} asked")
    git(sam.vault, "tag", "--annotate", "--message", f"Met {ZOE}", "zoe-quaresma")
    return Scene(("forget", ZOE, "--yes"), kept=["by the harbour", "sesame", "Review the budget"], gone=_OF_ZOE)


def restore(sam):
    command = _back_up_and_go_on(sam)
    sam.run("forget", ZOE, "--yes")
    return Scene(command, kept=["by the harbour", "sesame", "written since"], gone=_OF_ZOE)


def restore_then_forget(sam):
    kept = ["by the harbour", "sesame", "written since"]
    return Scene(_back_up_and_go_on(sam), then=("forget", ZOE, "--yes"), kept=kept, gone=_OF_ZOE)


def backup_then_forget(sam):
    _live(sam)
    (sam.root / "disk").mkdir()
    return Scene(("backup", sam.root / "disk/pulse.zip"), then=("forget", ZOE, "--yes"), gone=_OF_ZOE)


SCENES = {one.__name__: one for one in (tend, forget, restore, restore_then_forget, backup_then_forget)}


def sweep(root, seed, name, *, every=1):
    """With `every`, only some steps are tried. The seed says which."""
    report, steps = Report(seed), []
    with _watching() as watch:
        sam = Resident(root / "world", now=at("09:00"))
        scene = SCENES[name](sam)
        shutil.copytree(sam.root, root / "before")
        watch.before_step = steps.append
        sam.run(*scene.killed)
        watch.before_step = None
        allowed = [_after_next_run(sam, scene)]
        if scene.then:
            _put_back(sam, root / "before")
            allowed.append(_after_next_run(sam, scene))
        for number in range(seed % every, len(steps), every):
            _put_back(sam, root / "before")
            failures = kill_at(watch, lambda: sam.run(*scene.killed), number) or _faults(sam, scene, allowed)
            report.tally[steps[number]] += 1
            report.failures += [f"{name}, killed before step {number} ({steps[number]}): {one}" for one in failures]
    return report


def git(folder, *words):
    identity = ("-c", "user.name=Sam", "-c", "user.email=sam@rivera.example")
    return subprocess.check_output(["git", "-C", folder, *identity, *words], stderr=subprocess.PIPE)


def everything_in(folder):
    """Return, by place, every byte and name under a folder, with git's objects and the recordings unpacked."""
    found = {str(path): os.fsencode(path.name) + content for path, content in files_under(folder).items()}
    for repository in folder.rglob(".git"):
        found[str(repository)] = git(repository, "cat-file", "--batch-all-objects", "--batch")
    for database in folder.rglob("pulse.db"):
        with closing(sqlite3.connect(database)) as connection:
            recordings = connection.execute("select recording from wakes")
            found[f"{database} recordings"] = b"".join(zlib.decompress(packed) for (packed,) in recordings)
    return found


def _live(sam):
    judge = Scripted().on("z", "request", "Send Zoe the houseboat lease").on("b", "request", "Review the budget")
    sam.hear("z", "Send me the lease.", sender=ZOE)
    sam.hear("b", "Review the budget.", sender="Bob Marsh")
    fill(sam, _SMALL_VAULT).wake(judge=judge)
    sam.run("tend")


def _back_up_and_go_on(sam):
    _live(sam)
    sam.run("backup", sam.root / "pulse.zip")
    sam.note("notes/New.md", f"This was written since, about {ZOE}.\n")
    return "restore", sam.root / "pulse.zip", "--replace"


def _faults(sam, scene, allowed):
    faults = _lost(sam, scene)
    try:
        found = _after_next_run(sam, scene)
    except (AssertionError, subprocess.CalledProcessError) as error:
        return [*faults, f"the next run failed: {error}"]
    if found not in allowed:
        differing = [key for key in {*found, *allowed[0]} if found.get(key) != allowed[0].get(key)]
        faults.append(f"these differ from an unkilled run: {sorted(differing)}")
    places = everything_in(sam.root)
    beyond_reach = ("feed.jsonl", "pulse.zip")
    if scene.gone:
        left = [place for place, content in places.items() if scene.gone.search(content)]
        faults += [f"{place} holds who was forgotten" for place in left if not place.endswith(beyond_reach)]
    if scene.gone_from_git and scene.gone_from_git in places[str(sam.vault / ".git")]:
        faults.append("git holds a secret")
    scratch = [path for pattern in (".restoring-*", ".pulse-backup-*") for path in sam.root.rglob(pattern)]
    return faults + _lost(sam, scene) + [f"{path} is left behind" for path in scratch]


def _lost(sam, scene):
    """Look in the vault, and in one that was set aside."""
    paths = [path for vault in sam.root.glob("vault*") for path in vault.rglob("*") if ".git" not in path.parts]
    held = b"".join(path.read_bytes() for path in paths if path.is_file())
    return [f"no file holds {words!r}" for words in scene.kept if words.encode() not in held]


def _after_next_run(sam, scene):
    """Run the next command and a wake, and return what there is then, leaving out ids and which run did what."""
    sam.run(*scene.then or scene.killed)
    files = {str(path.relative_to(sam.vault)): content for path, content in files_under(sam.vault).items()}
    found = {path: _RUN_ID.sub(b"", content) for path, content in files.items() if not path.startswith(".git/")}
    for path in [path for path in found if path.startswith("inbox/log/")]:
        found[path] = set(re.findall(rb"^- ([\w ]+):", found[path], re.MULTILINE))
    found["threads/forgotten.md"] = "threads/forgotten.md" in found  # Its salts are random.
    git(sam.vault, "fsck", "--full", "--strict")
    found["uncommitted"] = git(sam.vault, "status", "--porcelain")
    found["stashes"] = git(sam.vault, "stash", "list", "--format=%gs", "--patch")
    if scene.killed[0] != "tend":  # A killed one may have committed already, and the next then adds to it.
        found["history"] = git(sam.vault, "log", "--branches", "--tags", "--format=%H %D %N")
    found["made again"] = sam.wake().created
    with sam.canon() as canon:
        found["tasks"] = sorted((task.title, task.status) for task in canon.tasks.every())
        found["damage"] = canon.db.integrity_error()
    return found


def _put_back(sam, before):
    for repository in sam.root.glob("*/.git"):  # Git outlives a kill, and may still be at work.
        Git(repository.parent).wait_for_cleanup()
    shutil.rmtree(sam.root)
    shutil.copytree(before, sam.root)


@contextmanager
def _watching():
    """Add the steps that a wake does not have. Git gets none of this machine's settings."""
    with ExitStack() as stack:
        watch = stack.enter_context(watching())
        for owner, name, kind in (
            (subprocess.Popen, "__init__", "git"),
            (process, "_communicate", "running git"),
            (Objects, "write", "git"),
            (zipfile.ZipFile, "_extract_member", "copy"),
            (zipfile.ZipFile, "write", "copy"),
            (shutil, "rmtree", "removal"),
        ):
            stack.enter_context(mock.patch.object(owner, name, _as_step(watch, kind, getattr(owner, name))))
        stack.enter_context(mock.patch.dict(os.environ, GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM="1"))
        yield watch


def _as_step(watch, kind, function):
    def step(*arguments, **options):
        watch.step(kind)
        return function(*arguments, **options)

    return step
