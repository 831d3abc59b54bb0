import shutil
from pathlib import Path

import pytest

from pulse.demo import run_demo
from pulse.wake.recording import Recording
from pulse.wake.replay import recorded_wake, replay

RECORDING = Path(__file__).with_name("recordings") / "acceptance.json"


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return run_demo(tmp_path_factory.mktemp("demo"))


def test_the_demo_tells_its_whole_story(demo):
    kinds = [message.kind for message in demo.conversation]
    assert {kind: kinds.count(kind) for kind in kinds} == {
        "morning": 2,
        "evening": 2,
        "task": 4,
        "alert": 1,
        "cleared": 1,
        "answer": 1,
    }
    with demo.home.open() as canon:
        assert {task.rule for task in canon.tasks.every()} == {"request", "commitment", "acceptance"}
    readme = (Path(__file__).parents[1] / "README.md").read_text()
    assert demo.conversation[kinds.index("evening") + 1].text in readme, "the README shows the second morning's brief"


def test_every_wake_of_the_demo_replays_identically(demo, tmp_path):
    folder = demo.home.path.parent
    shutil.copytree(folder / "Maildir", tmp_path / "mail")
    for name in ("chat.jsonl", "calendar.ics"):
        shutil.copy(folder / name, tmp_path)
    with demo.home.open() as canon:
        ids = [Recording.model_validate_json(text).id for text in canon.wakes.latest(1000)]
        assert len(ids) == 77
        for wake_id in ids:
            recording = recorded_wake(canon, wake_id)
            assert (replay(recording), replay(recording, tmp_path, demo.home)) == ([], []), wake_id


def test_the_stored_recording_replays_with_no_home(sam):
    assert sam.json("replay", RECORDING, PULSE_HOME=str(sam.root / "none")) == {"identical": True, "differences": []}
