"""Keeps what this version stores in tests/releases/, where every later version must open it."""

import shutil
import sys
import tempfile
import zipfile
from importlib.metadata import version
from pathlib import Path

from pulse.admin.backup import back_up
from pulse.demo import run_demo
from pulse.wake.recording import Recording
from pulse.wake.replay import recorded_wake


def main() -> None:
    target = Path(__file__).parents[1] / "tests" / "releases" / version("resident-pulse")
    if target.exists():
        sys.exit(f"{target} exists, and a stored release is never changed. Raise the version first.")
    target.mkdir(parents=True)
    with tempfile.TemporaryDirectory(prefix="pulse-release-") as scratch:
        home = run_demo(Path(scratch)).home
        with home.open() as canon:
            accounts = [Recording.model_validate_json(text).account for text in canon.wakes.latest(100)]
            wake_id = next(account.id for account in accounts if account.id and account.created)
            (target / "recording.json").write_text(recorded_wake(canon, wake_id).model_dump_json(exclude_defaults=True))
            back_up(home, canon, target / "backup.zip")
        with zipfile.ZipFile(target / "backup.zip") as backup:
            backup.extractall(target, [name for name in backup.namelist() if name.startswith("home/")])
        shutil.copytree(home.config.vault, target / "vault")


if __name__ == "__main__":
    main()
