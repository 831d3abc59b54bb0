from tests.resident import LEASE, at


def test_status_shows_each_half_hour_of_coverage(sam):
    sam.hear("m", LEASE)
    sam.wake(at("09:00"))
    sam.wake(at("09:30"))
    sam.feed().unlink()
    sam.wake(at("10:30"))
    sam.wake(at("11:00"))
    shown = sam.run("status").out
    assert shown.startswith("Start with “Send Ana") and "·█▁·xx  through 09:30" in shown


def test_status_says_why_the_last_wake_stopped(sam):
    (sam.vault / "tasks/resident-pulse.md").unlink()
    sam.run("wake", code=3)
    assert "pulse register" in sam.run("status").out


def test_chat_is_oldest_first_on_the_owners_clock(sam):
    sam.wake(at("06:00"))
    sam.wake(at("20:00"))
    assert [(message["kind"], message["at"]) for message in sam.json("chat")] == [
        ("morning", at("06:00")),
        ("evening", at("20:00")),
    ]
    assert [message["kind"] for message in sam.json("chat", "--last", 1)] == ["evening"]


def test_the_doctor_passes_advice_and_fails_on_problems(sam):
    assert sam.json("doctor")["ok"]
    sam.note("tasks/bad.md", "---\nstatus: [\n---\n")
    sam.run("source", "add", "gone", "jsonl", f"path={sam.root / 'gone'}")
    sam.wake()
    (sam.vault / "tasks/resident-pulse.md").unlink()
    findings = sam.json("doctor", code=1)["findings"]
    problems = {finding["check"] for finding in findings if finding["severity"] == "problem"}
    assert problems == {"file", "identity", "source"}


def test_the_doctor_names_the_log_when_it_asks_for_a_bug_report(sam, monkeypatch):
    monkeypatch.setattr("canon.audit.Audit.breaches", lambda _: ["A revision has no record"])
    assert f"report this as a bug, with {sam.home.path / 'pulse.log'}" in sam.run("doctor", code=1).out


def test_a_bug_in_a_command_names_the_log(sam, monkeypatch):
    monkeypatch.setattr("canon.audit.Audit.breaches", lambda _: 1 / 0)
    log = sam.home.path / "pulse.log"
    assert str(log) in sam.run("doctor", code=1).err and "ZeroDivisionError" in log.read_text()
