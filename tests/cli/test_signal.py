import pytest


def add(sam, key, kind="change", *more):
    return sam.json("signal", "add", kind, "--key", key, *more)["id"]


def ack(sam, signal, revision, *how, code=0):
    return sam.run("signal", "ack", signal, "--queue-revision", revision, *how, code=code)


def test_the_same_key_adds_nothing_even_once_it_is_settled(sam):
    first = add(sam, "k")
    sam.wake()
    assert add(sam, "k") == first and sam.json("signal", "list")["signals"] == []


def test_an_acknowledgement_outlives_other_traffic_and_can_be_repeated_but_not_changed(sam):
    first, other = add(sam, "a"), add(sam, "b")
    revision = sam.json("signal", "list")["revision"]
    ack(sam, add(sam, "c"), revision, "--no-change", "seen", code=4)
    ack(sam, other, revision, "--reject", "unsafe")
    ack(sam, first, revision, "--result", "MIND.md@7", code=4)
    for _ in range(2):
        ack(sam, first, revision, "--result", "MIND.md@1")
    ack(sam, first, revision, "--reject", "second thoughts", code=4)
    statuses = [signal["status"] for signal in sam.json("signal", "list", "--all")["signals"]]
    assert statuses == ["accepted", "rejected", "pending"]


@pytest.mark.parametrize("path", ["NOW.md", "tasks/resident-pulse.md"])
def test_plumbing_is_no_result_of_reading_a_source(sam, path):
    sam.run("source", "add", "gone", "jsonl", f"path={sam.root / 'gone'}")
    sam.wake()
    signal = add(sam, "k", "source-due", "--ref", "gone")
    assert "no result" in ack(sam, signal, sam.json("signal", "list")["revision"], "--result", f"{path}@1", code=4).err


@pytest.mark.parametrize(
    "how", [(), ("--no-change", " "), ("--result", "MIND.md"), ("--reject", "a", "--no-change", "b")]
)
def test_an_acknowledgement_needs_exactly_one_valid_result(sam, how):
    assert "--result" in ack(sam, add(sam, "k"), 1, *how, code=2).err
