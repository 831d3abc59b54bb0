import re
import shutil

import pytest

from tests.resident import Resident, at
from tests.voice.homes import task

MINE = "Ring the dentist, maybe."
WAYS_TO_WRITE = {
    "below": lambda text: f"{text}\n{MINE}\n",
    "above": lambda text: text.replace("# Now\n", f"# Now\n{MINE}\n"),
    "inside": lambda text: text.replace("## Next", f"{MINE}\n## Next"),
    "over the end": lambda text: re.sub(r"<!-- pulse:end.*", MINE, text),
    "over the start": lambda text: re.sub(r"<!-- pulse:begin.*", MINE, text),
    "over it all": lambda text: MINE,
    "in the frontmatter": lambda text: text.replace("type: now", f"type: [now\n{MINE}"),
    "with CRLF": lambda text: f"{text}{MINE}\n".replace("\n", "\r\n"),
    "in Latin-1": lambda text: f"{text}{MINE}".encode() + b"\xe9\n",
}


@pytest.fixture
def briefed(sam):
    task(sam, "bike", "Oil the bike")
    sam.wake(at("06:00"))
    return sam.read("NOW.md")


@pytest.mark.parametrize("way", WAYS_TO_WRITE)
def test_the_owners_text_is_kept_and_nothing_is_repeated(sam, briefed, way):
    sam.note("NOW.md", WAYS_TO_WRITE[way](briefed))
    assert [sam.wake(at(clock)).sent for clock in ("06:30", "07:00")] == [[], []]
    text = sam.read("NOW.md")
    assert [text.count(part) for part in (MINE, "As of", "## Next", "morning:2026-03-02")] == [1, 1, 1, 1]


def test_a_missing_now_is_written_again_with_its_markers(sam, briefed):
    (sam.vault / "NOW.md").unlink()
    assert sam.wake().sent == [] and sam.read("NOW.md") == briefed


def test_an_editor_saving_an_old_copy_leaves_no_old_orientation_behind(sam, briefed):
    sam.run("task", "done", "bike")
    sam.wake(at("06:30"))
    sam.note("NOW.md", WAYS_TO_WRITE["inside"](briefed))
    sam.wake(at("07:00"))
    assert MINE in sam.read("NOW.md") and "Oil the bike" not in sam.read("NOW.md")


def test_a_rebuilt_home_still_tells_the_owners_lines_from_its_own(sam, briefed):
    sam.note("NOW.md", WAYS_TO_WRITE["inside"](briefed))
    shutil.rmtree(sam.home.path)
    sam = Resident(sam.root, now=at("07:00"))
    sam.run("register", "--takeover")
    sam.wake()
    assert [sam.read("NOW.md").count(part) for part in (MINE, "As of")] == [1, 1]


def test_a_title_cannot_end_the_block(sam):
    sam.run("task", "add", "Fix <!-- pulse:end --> today")
    sam.wake()
    first = sam.read("NOW.md")
    sam.wake()
    assert sam.read("NOW.md") == first


def test_markers_are_pruned(sam, briefed):
    sam.wake(at("06:00", 9))
    assert re.findall(r"morning:[\d-]+", sam.read("NOW.md")) == ["morning:2026-03-09"]


def test_freshness_comes_from_reads_really_made(sam):
    sam.feed("feed", "every=6h")
    sam.wake(at("06:00"))
    sam.wake(at("09:00"))
    assert "feed: read through 2026-03-02 06:00" in sam.read("NOW.md")


def test_only_a_wake_writes_it(sam, briefed):
    sam.run("task", "done", "bike")
    sam.run("status")
    assert sam.read("NOW.md") == briefed
