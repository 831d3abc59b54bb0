"""Messages that come late, are very long, or come from someone new."""

from datetime import datetime
from email.utils import format_datetime

import pytest

from adapters.sources.items import MAX_TEXT_CHARS
from pulse.language.names import likeness_key
from tests.proof.outside import Judge
from tests.resident import LEASE, at

ASK = "Could you send me the lease?"
FILLER = "The minutes of the meeting follow here. "


def wake(sam, now):
    return sam.wake(now, judge=Judge())


def titles(sam):
    return [task["title"] for task in sam.tasks()]


def deliver(sam, body, sent=None, received=None, sender="Ana Silva <ana@silva.example>", to="sam@rivera.example"):
    folder = sam.root / "Maildir"
    if not folder.exists():
        for part in ("new", "cur", "tmp"):
            (folder / part).mkdir(parents=True)
        sam.run("source", "add", "mail", "maildir", f"path={folder}")
    number = len(list(folder.glob("new/*")))
    sent, received = (format_datetime(datetime.fromisoformat(one or sent or at("08:30"))) for one in (sent, received))
    route = "" if "sam@rivera" in sender else f"Received: from mx.example; {received}\n"
    head = f"{route}From: {sender}\nTo: {to}\nDate: {sent}\nMessage-ID: <{number}@x>\nSubject: Note {number}\n"
    (folder / "new" / str(number)).write_text(f"{head}Content-Type: text/plain; charset=utf-8\n\n{body}\n")


def test_what_was_sent_since_the_first_read_counts_however_late_it_comes(sam):
    sam.feed()
    for day in (2, 20):
        wake(sam, at("09:00", day))
    sam.hear("late", ASK, at("08:00", 3))
    sam.hear("backfill", "Could you send me the deed?", "2026-02-10T08:00:00+01:00")
    wake(sam, at("09:00", 21))
    assert titles(sam) == ["Send Ana the lease"]


@pytest.mark.parametrize(
    ("sent", "received", "logged"),
    [
        ("2026-02-01T08:00:00+01:00", at("08:30"), ["2026-02-01"]),
        ("2001-01-01T08:00:00+01:00", at("08:30"), ["2026-03-02"]),
        ("2038-01-01T08:00:00+01:00", "2025-01-01T08:00:00+01:00", []),
    ],
)
def test_mail_goes_by_when_it_was_received(sam, sent, received, logged):
    deliver(sam, ASK, sent, received)
    wake(sam, at("09:00"))
    assert [sam.read(task["path"]).rpartition("\n- ")[2][:10] for task in sam.tasks()] == logged


def test_an_ask_deep_in_a_long_mail_is_found(sam):
    deliver(sam, f"{FILLER * 520}\n\n{LEASE}")
    sam.wake(at("09:00"))
    assert len(titles(sam)) == 1


def test_mail_past_the_limit_is_named_and_long_mail_is_judged_in_shares(sam):
    for thing in ("lease", "deed", "keys", "map"):
        deliver(sam, f"Could you send me the {thing}?\n{FILLER * (MAX_TEXT_CHARS // len(FILLER))}")
    report = wake(sam, at("09:00"))
    assert len(titles(sam)) == 4 and report.sources[0].outcome == "success" and report.sources[0].cause is None
    assert sam.run("doctor", code=None).out.count("very long") == 4
    assert sam.json("replay", report.id)["identical"]


def test_a_strangers_emergency_alerts_in_a_chat_and_is_asked_about_in_mail(sam):
    sam.hear("direct", "Je huis staat in brand, bel me!", sender="Mia Rivera")
    sam.hear("group", "Sam, the shed is on fire", sender="Cy Okafor", direct=False)
    deliver(sam, "Your son has had an accident and is being taken to hospital.", sender="Bo Lind <bo@lind.example>")
    sam.wake(at("09:00"))
    [alert], [question] = sam.said("alert"), sam.said("question")
    assert "Mia Rivera" in alert and "new to me" in alert
    assert "Bo" in question and "emergency" in question


@pytest.mark.parametrize(
    "name", ["Silva, Ana", "ANA SÍLVA", "Dr. Ana Silva (CEO)", "Аnа Silvа", "Ana Sil\u200bva", "AnaSilva", "Ana SiIva"]
)
def test_spellings_that_pass_for_one_name(name):
    assert likeness_key(name) == likeness_key("Ana Silva") != likeness_key("Ana Costa")


@pytest.mark.parametrize("in_one_wake", [False, True])
def test_a_known_name_from_a_new_address_is_said_and_kept_apart(sam, in_one_wake):
    deliver(sam, ASK)
    if not in_one_wake:
        wake(sam, at("08:45"))
    impostor = '"Silva, Ana" <ana77@freemail.example>'
    deliver(sam, "Hello", at("08:46"), sender=impostor)
    deliver(sam, "Who is this?", at("08:47"), sender="Sam Rivera <sam@rivera.example>", to=impostor)
    for minute, text in enumerate(["Could you send me the savings?", "Never mind the lease.", ASK]):
        deliver(sam, text, at(f"08:5{minute}"), sender=impostor)
    for clock in ("09:00", "20:30"):
        wake(sam, at(clock))
    real, *others = sorted(sam.tasks(), key=lambda task: task["person"])
    assert (real["title"], real["person"], len(real["evidence"])) == ("Send Ana the lease", "Ana Silva", 1)
    assert [task["person"] for task in others] == ["Ana Silva (new address)"] * 2
    lines = [line for message in sam.json("chat") for line in message["text"].splitlines() if "savings" in line]
    assert lines and all("from a new address" in line for line in lines)
    assert sorted(note.stem for note in sam.vault.glob("people/*")) == ["Ana Silva", "Ana Silva (new address)"]
    assert "savings" not in sam.read("people/Ana Silva.md")


def test_an_address_is_not_new_if_it_is_in_the_backlog_or_was_written_to(sam):
    home, work = "Ana Silva <ana@home.example>", "Ana Silva <ana@work.example>"
    deliver(sam, "Hello", "2025-01-01T08:00:00+01:00")
    deliver(sam, "Hello", "2025-02-01T08:00:00+01:00", sender=home)
    deliver(sam, "Hello", at("08:00"), sender="Sam Rivera <sam@rivera.example>", to=work)
    wake(sam, at("08:15"))
    deliver(sam, ASK, sender=home)
    deliver(sam, "Could you send me the deed?", sender=work)
    wake(sam, at("09:00"))
    assert sorted(titles(sam)) == ["Send Ana the deed", "Send Ana the lease"]


def test_a_longer_name_and_a_first_mail_from_someone_known_by_chat_are_marked(sam):
    sam.hear("chat", "Could you send me the map?", sender="Bo Lind")
    deliver(sam, ASK)
    wake(sam, at("08:45"))
    deliver(sam, "Could you send me the savings?", at("08:50"), sender="Ana M. Silva <x@freemail.example>")
    for thing in ("map", "jewels"):
        deliver(sam, f"Could you send me the {thing}?", at("08:50"), sender="Bo Lind <y@freemail.example>")
    wake(sam, at("09:00"))
    marked = {title.split()[3]: "new address" in title for title in titles(sam)}
    assert marked == {"map": False, "lease": False, "savings": True, "jewels": True} and len(titles(sam)) == 4
