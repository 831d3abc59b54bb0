"""Mail that a program sends in a person's name, or about their meetings."""

import pytest

from adapters.sources.mail.parse import parse_mail
from tests.sources.mail_stores import ANA, MONDAY, OWNER, SAM, compose, mail

WORDS = "Please take the soil samples to Bo."
REPLY = {"In-Reply-To": "<soil@rivera.example>"}


def is_bulk(raw, sent=False):
    return parse_mail(raw, owner=OWNER, arrived=MONDAY, sent=sent).message.bulk


@pytest.mark.parametrize(
    "subject",
    [
        "Automatic reply: Soil",
        "[EXTERNAL] Automatic reply: Re: Soil",
        "Out of Office AutoReply:",
        "Auto-Reply: Soil",
        "Réponse automatique\xa0: Soil",
        "Réponse automatique d’absence du bureau : Soil",
        "Automatisch antwoord: Soil",
        "Automatische Antwort: Soil",
        "Abwesenheitsnotiz: Soil",
        "Respuesta automática: Soil",
        "AUTO: Ana Silva is out of the office (returning 03/09/2026)",
        "AUTO: Ana Silva ist außer Haus (Rückkehr am 09.03.2026)",
        "Ana Silva/Ghent/Acme is out of the office.",
        "Ana Silva/Acme est absent(e).",
    ],
)
def test_a_programs_subject_marks_an_absence_reply(subject):
    assert is_bulk(mail(WORDS, headers={"Subject": subject}))
    assert is_bulk(mail(WORDS, headers={"Subject": subject, "From": SAM, "To": ANA}), sent=True)
    assert not is_bulk(mail(WORDS, headers={"Subject": f"Re: {subject}", **REPLY}))
    assert not is_bulk(mail(WORDS, headers={"Subject": f"FW: {subject}"}))


@pytest.mark.parametrize(
    "subject",
    [
        "Out of Office: Soil",
        "Absent(e) : Soil",
        "Niet aanwezig: Soil",
        "Abwesend: Soil",
        "Out of office all May Re: Soil",
    ],
)
@pytest.mark.parametrize("sign", [REPLY, {"Return-Path": "<>"}, {"X-Auto-Response-Suppress": "All"}])
def test_a_subject_that_a_person_might_write_needs_a_second_sign(subject, sign):
    assert is_bulk(mail(WORDS, headers={"Subject": subject, **sign}))
    assert not is_bulk(mail(WORDS, headers={"Subject": subject}))


@pytest.mark.parametrize(
    "subject",
    [
        "Out of office on Friday",
        "Bo is out of the office",
        "Automatic reply is broken",
        "Cover while I am out of office",
    ],
)
def test_speaking_of_absence_is_personal(subject):
    assert not is_bulk(mail(WORDS, headers={"Subject": subject, **REPLY}))


@pytest.mark.parametrize(
    ("header", "bulk"),
    [
        ({"X-Autoreply": "yes"}, True),
        ({"X-Apple-Action": "VACATION"}, True),
        ({"Precedence": "auto_reply"}, True),
        ({"X-Auto-Response-Suppress": "DR, OOF, AutoReply"}, False),
    ],
)
def test_headers_of_an_absence_reply(header, bulk):
    assert is_bulk(mail(WORDS, headers=header)) is bulk


@pytest.mark.parametrize(
    ("address", "bulk"),
    [
        ("Gemini-Notes@google.com", True),
        ("meetings-noreply@google.com", True),
        ("fred@fireflies.ai", True),
        ("no-reply@otter.ai", True),
        ("no-reply@fathom.video", True),
        ("executiveassistant@e.read.ai", True),
        ("hello@tldv.io", True),
        ("no-reply@zoom.us", True),
        ("no-reply@teams.mail.microsoft", True),
        ("ana@fireflies.ai", False),
        ("ana@read.ai", False),
        ("ana.notes@google.com", False),
        ("fred@lind.example", False),
    ],
)
def test_a_note_taker_is_bulk_and_its_makers_are_not(address, bulk):
    assert is_bulk(mail(WORDS, headers={"From": f"Ana <{address}>"})) is bulk


def calendar(method, organizer="ana@silva.example"):
    people = f"ORGANIZER;CN=Host:mail\n to:{organizer}\nATTENDEE:mailto:bo@lind.example"
    return f"BEGIN:VCALENDAR\nMETHOD:{method}\nBEGIN:VEVENT\n{people}\nEND:VEVENT\nEND:VCALENDAR\n"


@pytest.mark.parametrize("method", ["REQUEST", "CANCEL", "REPLY", "COUNTER"])
@pytest.mark.parametrize("in_header", [True, False])
@pytest.mark.parametrize("sent", [True, False])
def test_a_calendar_that_is_the_mails_content_is_a_notice(method, in_header, sent):
    content = {"subtype": "calendar", "params": {"method": method} if in_header else {}}
    message = compose(WORDS, headers={"From": SAM, "To": ANA} if sent else {})
    message.add_alternative(calendar(method), **content)
    assert is_bulk(message.as_bytes(), sent)
    assert is_bulk(mail(calendar(method), filename="meeting.ics", **content), sent)


@pytest.mark.parametrize(
    ("sender", "text", "params", "bulk"),
    [
        (ANA, calendar("REQUEST"), {"method": "REQUEST"}, True),
        ("bo@lind.example", calendar("REPLY"), {"method": "REPLY"}, True),
        (ANA, calendar("REQUEST", "host@fair.example"), {"method": "REQUEST"}, False),
        ("bo@lind.example", calendar("REQUEST"), {"method": "REQUEST"}, False),
        (ANA, calendar("PUBLISH"), {"method": "PUBLISH"}, False),
        (ANA, calendar("REQUEST"), {}, False),
    ],
    ids=["invitation", "answer", "passed on", "passed on by a guest", "exported", "plain file"],
)
@pytest.mark.parametrize("disposition", ["attachment", "inline"])
def test_an_attached_calendar_is_a_notice_only_if_it_speaks_for_the_sender(sender, text, params, bulk, disposition):
    message = compose(WORDS, headers={"From": sender})
    message.add_attachment(text, subtype="calendar", params=params, filename="fair.ics", disposition=disposition)
    assert is_bulk(message.as_bytes()) is bulk


def test_a_mail_with_an_invitation_attached_as_a_mail_is_personal():
    message = compose(WORDS)
    message.add_attachment(compose(calendar("REQUEST"), subtype="calendar", params={"method": "REQUEST"}))
    assert not is_bulk(message.as_bytes())


@pytest.mark.parametrize(("kind", "bulk"), [("calendarmessage", True), ("message", False)])
def test_exchanges_content_class(kind, bulk):
    assert is_bulk(mail(WORDS, headers={"Content-Class": f"urn:content-classes:{kind}"})) is bulk
