"""Exports one wake of the demo as the recording that the tests replay. Usage: `record_example.py FILE`."""

import sys
from pathlib import Path

from pulse.demo import run_demo
from pulse.wake.recording import Recording
from pulse.wake.replay import recorded_wake

if __name__ == "__main__":
    with run_demo().home.open() as canon:
        accounts = [Recording.model_validate_json(text).account for text in canon.wakes.latest(100)]
        [accepted] = [canon.tasks.resolve("agenda")]
        [wake_id] = [account.id for account in accounts if account.id and accepted.id in account.created]
        Path(sys.argv[1]).write_text(
            recorded_wake(canon, wake_id).model_dump_json(exclude_defaults=True, indent=1) + "\n"
        )
