"""Keeps what this version stores in tests/releases/, where every later version must open it."""

import json
import shutil
import sys
import tempfile
import zipfile
from datetime import timedelta
from importlib.metadata import version
from pathlib import Path

from pulse.admin.backup import back_up
from pulse.demo import Demo, run_demo
from pulse.features import WAKE_STEPS
from pulse.run import Budget
from pulse.tend.run import TendScope, tend
from pulse.wake.recording import Recording
from pulse.wake.replay import recorded_wake
from pulse.wake.resident import wake_up


def main() -> None:
    target = Path(__file__).parents[1] / "tests" / "releases" / version("resident-pulse")
    if target.exists():
        sys.exit(f"{target} exists, and a stored release is never changed. Raise the version first.")
    target.mkdir(parents=True)
    with tempfile.TemporaryDirectory(prefix="pulse-release-") as scratch:
        demo = run_demo(Path(scratch))
        _add_what_the_demo_lacks(demo)
        home = demo.home
        with home.open() as canon:
            accounts = [Recording.model_validate_json(text).account for text in canon.wakes.latest(100)]
            wake_id = next(account.id for account in accounts if account.id and account.created)
            (target / "recording.json").write_text(recorded_wake(canon, wake_id).model_dump_json(exclude_defaults=True))
            back_up(home, canon, target / "backup.zip")
        with zipfile.ZipFile(target / "backup.zip") as backup:
            backup.extractall(target, [name for name in backup.namelist() if name.startswith("home/")])
        shutil.copytree(home.config.vault, target / "vault", ignore=shutil.ignore_patterns(".git"))


def _add_what_the_demo_lacks(demo: Demo) -> None:
    """Have a fact, an absence, vectors and tending's memos stored too."""
    demo.now += timedelta(minutes=10)
    news = {"id": "away", "thread": "Ana Silva", "at": demo.now.isoformat(), "sender": "Ana Silva"}
    with (demo.root / "chat.jsonl").open("a", encoding="utf-8") as feed:
        feed.write(json.dumps(news | {"text": "I'm on holiday from 5 to 16 March."}) + "\n")
    wake_up(demo.home, Budget.starting_now(420, 480), WAKE_STEPS)
    tend(demo.home, TendScope.KNOWLEDGE)


if __name__ == "__main__":
    main()
