import json
import shutil
from datetime import datetime

import pytest

from pulse.run import Budget
from tests.resident import LEASE, at, files_under


@pytest.fixture
def export(sam):
    sam.hear("m", f"The heron was back today. {LEASE}")
    sam.run("replay", sam.wake(at("09:00")).id, "--export", sam.root / "wake.json")
    return sam.root / "wake.json"


def fixtures_of(sam):
    (sam.root / "fixtures").mkdir()
    shutil.copy(sam.feed(), sam.root / "fixtures")
    return sam.root / "fixtures"


def test_wakes_with_signals_incidents_cuts_and_manual_edits_replay_identically_anywhere(sam):
    sam.hear("m", LEASE)
    sam.note("tasks/bike.md", "---\nstatus: doing\nremind_at: 2026-03-02T09:15\n---\n# Oil the bike\n")
    sam.run("signal", "add", "source-due", "--key", "a", "--ref", "feed")
    ids = [sam.wake(at("08:45"), budget=Budget(420, 480, lambda: 421)).id, sam.wake(at("09:00")).id]
    sam.note("NOW.md", sam.read("NOW.md").replace("## Next", "Mine.\n## Next"))
    sam.note("Portfolio.md", sam.read("Portfolio.md") + "\nA thought.\n")
    sam.note("tasks/bad.md", "---\nstatus: [\n---\n")
    sam.run("signal", "add", "change", "--key", "b", "--ref", "Portfolio.md")
    away = sam.feed().rename(sam.root / "away")
    ids.append(sam.wake(at("09:30")).id)
    away.rename(sam.feed())
    (sam.vault / "tasks/bike.md").rename(sam.vault / "tasks/cycle.md")
    sam.note("NOW.md", sam.read("NOW.md").replace("type: now", "type: [now"))
    sam.hear("n", "Can you please send me the signed lease?", at("09:40"), thread="m")
    ids.append(sam.wake(at("10:00")).id)
    for name in ("NOW.md", "tasks/cycle.md"):
        (sam.vault / name).unlink()
    ids += [sam.wake(at("20:00")).id, sam.wake(at("21:00", 3)).id]
    fixtures, file, nowhere = fixtures_of(sam), sam.root / "wake.json", sam.root / "nowhere"
    before = files_under(sam.vault), sam.json("chat")
    for wake_id in ids:
        assert sam.run("replay", wake_id, "--export", file).out == "identical\n"
        sam.run("replay", wake_id, "--fixtures", fixtures)
        sam.run("replay", file, PULSE_HOME=str(nowhere))
        sam.run("replay", file, "--fixtures", fixtures, PULSE_HOME=str(nowhere))
    assert (files_under(sam.vault), sam.json("chat")) == before and not nowhere.exists()


def test_the_first_difference_is_the_earliest_cause_in_words(sam, export):
    fixtures = fixtures_of(sam)
    (fixtures / "feed.jsonl").write_text(sam.feed().read_text().replace(LEASE, "Nice day."))
    first = sam.run("replay", export, "--fixtures", fixtures, code=1).out.splitlines()[0]
    assert first.startswith("First difference: verdict jsonl://feed/m: recorded “task") and "replayed “silent" in first


def test_a_recording_holds_no_body(export):
    assert "heron" not in export.read_text() and "jsonl://feed/m" in export.read_text()


def test_a_malformed_export_is_named_with_the_fix(sam, export):
    good = json.loads(export.read_text())
    tables = good["canon"]
    changes = [
        *({"version": 99}, {"at": "2026-03-02T09:00"}, {"settings": {}}, {"surveys": {}}, {"resident": "x"}),
        *({"canon": None}, {"canon": {"state": []}}, {"budget": "soon"}),
        *({"canon": tables | {name: [{}]}} for name in ("revisions", "state", "counter")),
        {"canon": tables | {"state": [row | {"value": "{"} for row in tables["state"]]}},
    ]
    for text in ["", "[]", export.read_text()[:200], *(json.dumps(good | change) for change in changes)]:
        export.write_text(text)
        assert str(export) in sam.run("replay", export, code=2).err


def test_what_cannot_be_found_is_named(sam, export):
    assert "pulse log" in sam.run("replay", "nope", code=2).err
    assert "nope.json" in sam.run("replay", "nope.json", code=2, PULSE_HOME=str(sam.root / "nowhere")).err
    assert "feed" in sam.run("replay", export, "--fixtures", sam.vault, code=2).err


def test_recordings_are_kept_ninety_days_and_the_oldest_still_replays(sam):
    sam.hear("m", LEASE)
    ids = [sam.wake(now).id for now in (at("09:00"), at("09:00", 4), "2026-06-01T09:00:00+02:00")]
    ids += [sam.wake(f"2026-06-0{day}T09:00:00+02:00").id for day in (2, 3)]  # A jump alone deletes nothing.
    assert [wake["id"] for wake in sam.json("log")] == ids[:0:-1]
    assert sam.json("replay", ids[1])["identical"]


def test_the_report_says_what_became_of_each_input(sam):
    sam.hear("a", LEASE)
    sam.hear("b", "Please renew your membership by Friday.", bulk=True)
    sam.run("source", "add", "gone", "jsonl", f"path={sam.root / 'gone'}")
    report = sam.wake(at("09:00"))
    assert [(row.verdict, row.count) for row in report.evidence] == [("task", 1), ("silent", 1)]
    assert [source.covered_through for source in report.sources] == [datetime.fromisoformat(at("09:00")), None]
    assert report.unknown == ["the source “gone” could not be read"]


def test_deleted_files_are_noted_once_and_not_in_every_recording(sam):
    file = sam.note("tasks/bike.md", "---\nstatus: done\n---\n# Fix the bike\n")
    sam.wake(at("09:00"))
    file.unlink()
    sam.wake(at("09:30"))
    last = sam.wake(at("10:00"))
    with sam.canon() as canon:
        assert "bike" not in canon.wakes.recording(last.id)
    assert sam.run("replay", last.id).out == "identical\n"
