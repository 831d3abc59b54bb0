from datetime import datetime

import pytest

from canon.errors import StorageError
from canon.store import Canon
from tests.resident import LEASE, at, files_under

GRANT = "Can you review the grant proposal by Thursday?"


def receipts(sam, name):
    with sam.home.open() as canon:
        return canon.receipts.since(name, datetime.fromisoformat(at("00:00", 1)))


def mail(sender, to, text):
    head = f"From: {sender}\nTo: {to}\nSubject: Note\nDate: Mon, 2 Mar 2026 08:00:00 +0100\n"
    return f"{head}Message-ID: <{len(text)}@mail.example>\n\n{text}\n"


def test_a_batch_that_was_not_read_back_is_delivered_again_and_doubles_nothing(sam, monkeypatch):
    def unwritten(canon, since):
        raise StorageError("The file is not there.")

    sam.hear("m", LEASE)
    with monkeypatch.context() as patch, pytest.raises(StorageError):
        patch.setattr(Canon, "read_back", unwritten)
        sam.wake(at("09:00"))
    assert receipts(sam, "feed") == []
    assert sam.wake(at("09:30")).sources[0].items == 1
    assert (len(sam.tasks()), len(sam.said("task"))) == (1, 1)


def test_a_batch_is_never_acknowledged_unjudged_and_a_rewritten_source_does_not_wedge(sam):
    class Broken:
        name = "broken"

        def judge(self, cases, owner):
            raise RuntimeError(cases[0].message.text)

    sam.hear("m", LEASE)
    [source] = sam.wake(at("09:00"), judge=Broken()).sources
    assert (source.outcome, source.covered_through) == ("provider_failed", None) and "lease" not in source.cause
    sam.feed().write_text("")
    sam.hear("m", GRANT)
    assert "grant" in sam.wake(at("09:30")).created[0]


def test_a_line_appended_between_read_and_acknowledge_is_read_next_time(sam, stage):
    script = stage.add("mail", after_poll=lambda: sam.hear("b", GRANT, sender="Bo Lind", source="mail"))
    sam.hear("a", LEASE, source="mail")
    assert len(stage.wake(at("09:00")).created) == 1
    script.after_poll = None
    assert "grant" in stage.wake(at("09:30")).created[0]


@pytest.mark.parametrize("outcome", ["auth_failed", "rate_limited", "tool_absent", "provider_failed"])
def test_a_failure_leaves_a_receipt_keeps_the_horizon_and_now_names_both(sam, stage, outcome):
    script = stage.add("mail")
    stage.wake(at("08:00"))
    script.fail(outcome)
    stage.wake(at("09:00"))
    assert [receipt.outcome for receipt in receipts(sam, "mail")] == ["empty", outcome]
    assert f"read through 2026-03-02 08:00, then {outcome}" in sam.read("NOW.md").replace("\\", "")


def test_another_account_moves_nothing_until_it_is_accepted(sam, stage):
    script = stage.add("mail", account="first@account.example")
    stage.wake(at("08:00"))
    script.account = "second@account.example"
    sam.hear("m", LEASE, source="mail")
    assert stage.wake(at("09:00")).sources[0].outcome == "identity_mismatch"
    assert stage.polls == [] and "pulse source accept mail" in sam.said("alert")[0]
    sam.run("source", "accept", "mail")
    assert len(stage.wake(at("09:30")).created) == 1
    assert not any(b"account.example" in content for content in files_under(sam.home.path).values())


def test_time_that_cannot_be_read_is_a_partial_receipt_and_is_told(sam, stage):
    stage.add("mail", gap=(datetime.fromisoformat(at("01:00")), datetime.fromisoformat(at("04:00"))))
    stage.wake(at("09:00"))
    [receipt] = receipts(sam, "mail")
    assert (receipt.outcome, len(receipt.details["gap"])) == ("partial", 2)
    assert "from 01:00 to 04:00" in sam.said("morning")[0]


@pytest.mark.parametrize("outcome", ["auth_failed", "tool_absent"])
@pytest.mark.parametrize("repair", ["credential", "settings", "check"])
def test_a_source_that_needs_the_owner_is_left_alone_until_it_may_be_repaired(sam, stage, outcome, repair):
    script = stage.add("mail")
    script.fail(outcome)
    stage.wake(at("09:00"))
    script.failure = None
    assert stage.wake(at("09:00", 9)).sources == []
    if repair == "credential":
        script.credential = "second"
    else:
        sam.run("source", *(("check",) if repair == "check" else ("set", "mail", "exclude_chats=Club")))
    assert stage.wake(at("09:30", 9)).sources[0].outcome == "empty"


@pytest.mark.parametrize(("outcome", "looks"), [("tool_absent", [1, 1, 1]), ("auth_failed", [1, 0, 1])])
def test_a_failed_whatsapp_is_still_looked_at(stage, outcome, looks):
    stage.add("w", first=True).fail(outcome)
    assert [len(stage.wake(at(clock)).sources) for clock in ("06:00", "06:30", "18:00")] == looks


def test_a_providers_delay_is_honoured_even_against_a_signal(sam, stage):
    stage.add("mail").fail("rate_limited", retry_after=5400)
    stage.wake(at("09:00"))
    sam.run("signal", "add", "source-due", "--key", "k", "--ref", "mail")
    assert [len(stage.wake(at(clock)).sources) for clock in ("09:30", "10:00", "10:30")] == [0, 0, 1]


def test_other_failures_back_off(stage):
    stage.add("mail").fail("provider_failed")
    clocks = [f"{hour:02}:{minute}" for hour in range(7, 12) for minute in ("00", "30")]
    assert [clock for clock in clocks if stage.wake(at(clock)).sources] == ["07:00", "07:30", "08:00", "09:00", "11:00"]


def test_a_mirror_that_stops_growing_is_unknown_coverage(sam):
    sam.feed("feed", "mirror=true")
    assert sam.wake(at("09:00")).unknown == []
    assert "coverage is unknown" in sam.wake(at("09:00", 3)).unknown[0]
    sam.hear("m", "Lovely weather.", at("09:10", 3))
    assert sam.wake(at("09:30", 3)).unknown == []


def test_a_broken_message_is_set_aside_and_counted_and_costs_no_neighbour(sam):
    sam.hear("1", LEASE)
    sam.feed().write_text(sam.feed().read_text() + '{"id": "2", \n')
    for name in "345":
        sam.hear(name, f"Photo {name} from the trip.")
    assert len(sam.wake(at("09:00")).created) == 1
    [receipt] = receipts(sam, "feed")
    assert (receipt.items, receipt.details["set_aside"]) == (4, 1)


@pytest.mark.parametrize("day", [4, 27])
def test_a_request_that_came_while_the_machine_was_off_counts(sam, day):
    sam.feed()
    sam.wake(at("08:00"))
    sam.hear("m", LEASE, at("12:00"))
    assert [len(sam.wake(at(clock, day)).created) for clock in ("09:00", "09:30")] == [1, 0]


def test_backfill_creates_no_task_and_a_future_date_reads_as_now(sam):
    sam.hear("old", LEASE, "2026-02-15T09:00:00+01:00")
    sam.hear("future", "Can you review the grant proposal by tomorrow?", "2031-01-01T09:00:00+01:00", sender="Bo Lind")
    sam.wake(at("09:00"))
    assert [(task["evidence"], task["due"]) for task in sam.tasks()] == [(["jsonl://feed/future"], "2026-03-03")]


def test_the_same_message_from_a_second_source_is_the_same_evidence(sam):
    sam.hear("m", LEASE)
    sam.hear("row-9", LEASE, source="mirror")
    sam.wake(at("09:00"))
    assert [len(task["evidence"]) for task in sam.tasks()] == [1]


def test_an_excluded_sender_creates_no_task(sam):
    sam.feed("feed", "exclude_senders=Ana*")
    sam.hear("a", LEASE)
    sam.hear("b", GRANT, sender="Bo Lind")
    sam.wake(at("09:00"))
    assert [task["person"] for task in sam.tasks()] == ["Bo Lind"]


def test_pulses_own_brief_in_the_mailbox_is_ignored_and_sent_mail_still_counts(sam):
    box, me = sam.root / "Maildir", "Sam Rivera <sam@rivera.example>"
    for folder in ("new", "cur", "tmp", ".Sent/new", ".Sent/cur", ".Sent/tmp"):
        (box / folder).mkdir(parents=True)
    sam.run("source", "add", "mail", "maildir", f"path={box}")
    sam.hear("m", LEASE)
    sam.wake(at("09:00"))
    (box / "new/1").write_text("Received: by mx.example\n" + mail(me, me, sam.said("morning")[0]))
    (box / ".Sent/cur/2").write_text(mail(me, "Bo Lind <bo@lind.example>", "I'll send you the budget tomorrow."))
    before = files_under(box)
    report = sam.wake(at("09:30"))
    assert len(report.created) == 1 and "budget" in report.created[0] and report.updated == ["Bo Lind"]
    assert files_under(box) == before
