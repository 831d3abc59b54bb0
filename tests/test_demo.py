from pathlib import Path

from pulse.demo import run_demo

RECORDING = Path(__file__).with_name("recordings") / "acceptance.json"


def test_the_demo_tells_its_whole_story(tmp_path):
    demo = run_demo(tmp_path)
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


def test_the_stored_recording_replays_with_no_home(sam):
    assert sam.json("replay", RECORDING, PULSE_HOME=str(sam.root / "none")) == {"identical": True, "differences": []}
