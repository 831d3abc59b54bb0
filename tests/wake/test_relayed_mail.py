"""Mail that a service sends in someone's name."""

from datetime import timedelta

import pytest

from adapters.sources.contract import Settings
from adapters.sources.mail.parse import parse_mail
from pulse.judge.contract import Opinion, Proposal, Span
from pulse.judge.signing import with_signing
from tests.judge.scripted import Scripted
from tests.resident import at
from tests.sources.mail_stores import ANA, MONDAY, OWNER, SAM, mail, make_maildir

DOCUSIGN = "Ana Silva via Docusign <dse@docusign.net>"
DRIVE = "<drive-shares-dm-noreply@google.com>"
AUTOMATIC = {"Reply-To": ANA, "Auto-Submitted": "auto-generated", "Precedence": "bulk"}
TO_SIGN = "Ana Silva sent you a document to review and sign.\n\nDo Not Share This Email\nIt holds a secure link."


def parse(sender, text="Hello", **headers):
    return parse_mail(mail(text, headers={"From": sender, **headers}), owner=OWNER, arrived=MONDAY).message


@pytest.mark.parametrize(
    ("sender", "standing", "bulk"),
    [
        (DOCUSIGN, "proven", False),
        ('"Silva, Ana via DocuSign" <dse_NA3@eumail.docusign.net>', "proven", False),
        *((f'"Ana Silva ({how})" {DRIVE}', "proven", False) for how in ("via Google Docs", "Google Drive")),
        *((f'"Ana Silva ({via} Google Docs)" {DRIVE}', "proven", False) for via in ("über", "a través de")),
        *(
            (f"Adobe Acrobat Sign {words} Ana Silva <adobesign@adobesign.com>", "proven", False)
            for words in ("on behalf of", "au nom de", "namens", "im Auftrag von", "en nombre de")
        ),
        ("Ana Silva via DocuSign <dse@docusign.example>", "known", False),
        ("Ana Silva via SignHub <no-reply@mail.signhub.example>", "plausible", False),
        ("\"'Ana Silva' via Team List\" <team@rivera.example>", "plausible", False),
        ("Ana Silva via DocuSign <dse@docusign.net.evil.example>", "doubtful", True),
        ("Ana Silva via DocuSign <docusign@gmail.com>", "doubtful", True),
        ("Ana Silva via Gmail <x77@gmail.com>", "doubtful", True),
    ],
)
def test_the_person_is_read_out_of_a_services_name(sender, standing, bulk):
    message = parse(sender, **AUTOMATIC)
    relay = message.sender.relay
    assert (message.sender.name, relay.origin, relay.standing) == ("Ana Silva", "ana@silva.example", standing)
    assert message.bulk == bulk


@pytest.mark.parametrize(
    "name", ["Maria Via Lopez", "Ana Silva (Acme)", "Ana Silva (Google)", "Bo Lind on behalf of Ana Silva"]
)
def test_other_names_stay_as_they_are(name):
    sender = parse(f'"{name}" <x@lind.example>').sender
    assert (sender.name, sender.relay) == (name, None)


def test_lists_bills_forgeries_and_exclusions():
    assert parse("\"'Ana Silva' via Team\" <team@rivera.example>", **{"Reply-To": ANA, "List-Id": "<team>"}).bulk
    assert parse("Brightline via Xero <no-reply@xero.example>", **{"Reply-To": "billing@brightline.example"}).bulk
    failed = {"Authentication-Results": "mx.rivera.example; dmarc=fail header.from=docusign.net"}
    assert parse(DOCUSIGN, **failed).sender.relay.standing == "doubtful"
    assert parse("Sam Rivera via Docusign <dse@docusign.net>").claims_owner
    for excluded in ("dse@docusign.net", "docusign", "ana@silva.example"):
        assert Settings(exclude_senders=excluded).excludes(parse(DOCUSIGN, **AUTOMATIC))


@pytest.mark.parametrize(
    ("subject", "text", "expected"),
    [
        ("Complete with Docusign: Lease_2026.pdf", TO_SIGN, [("request", "Sign Lease 2026")]),
        ('Signature requested on "NDA"', "Ana Silva requests your signature", [("request", "Sign NDA")]),
        ("Complétez avec Docusign : Bail.pdf", "Un document à examiner et à signer.", [("request", "Signer Bail")]),
        ("Voided: Complete with Docusign: Lease.pdf", TO_SIGN, [("withdrawn", "Lease")]),
        ("Complete with Docusign: pay at evil.com now", TO_SIGN, [("request", "Sign pay at evil… now")]),
        ("Ana viewed Lease.pdf", "Ana opened it.\n\nDo Not Share This Email\nHow to sign", []),
    ],
)
def test_a_signing_services_fixed_words_are_read(subject, text, expected):
    proposals = with_signing(parse(DOCUSIGN, text, Subject=subject), Opinion()).proposals
    assert [(one.kind, one.title) for one in proposals] == expected


def test_a_judges_title_loses_the_services_words_and_keeps_its_date():
    subject = "Complete with Docusign: Lease 2026.pdf"
    span = Span(message_id="a", quote="Please sign by Friday.")
    ask = Proposal(kind="request", span=span, title=f"Sign {subject}", due=MONDAY.date(), confidence=0.9)
    [found] = with_signing(parse(DOCUSIGN, span.quote, Subject=subject), Opinion(proposals=(ask,))).proposals
    assert (found.title, found.due) == ("Sign Lease 2026", ask.due)


class Inbox:
    def __init__(self, sam):
        self.sam, self.judge, self.count = sam, Scripted(), 0
        self.box = make_maildir(sam.root / "Maildir")
        sam.run("source", "add", "mail", "maildir", f"path={self.box}")

    def gets(self, sender, text, kind="request", title=None, headers=None, **more):
        self.count += 1
        raw = mail(text, at=MONDAY + timedelta(minutes=self.count), headers={"From": sender, **(headers or {})})
        (self.box / "new" / str(self.count)).write_bytes(raw)
        if kind:
            self.judge.on(parse_mail(raw, owner=OWNER, arrived=MONDAY).message.id, kind, title or text, **more)

    def tasks(self):
        self.sam.wake(at("11:00"), judge=self.judge)
        return {task["title"]: task["person"] for task in self.sam.tasks()}


def test_a_relayed_ask_is_hers_but_gives_no_say_and_no_way_round_the_mark(sam):
    inbox = Inbox(sam)
    sam.run("task", "add", "Return the ladder", "--person", "Ana Silva", "--due", "2026-03-20")
    inbox.gets(ANA, "Send the keys")
    inbox.gets(SAM, "Send the guest list", "asked", headers={"To": ANA, "Received": None})
    inbox.tasks()
    inbox.gets(DOCUSIGN, TO_SIGN, None, headers=AUTOMATIC | {"Subject": "Complete with Docusign: Deed.pdf"})
    inbox.gets(DOCUSIGN, "Never mind the keys", "withdrawn", "the keys", AUTOMATIC)
    inbox.gets(DOCUSIGN, "Here is the guest list", "delivered", "the guest list", AUTOMATIC)
    inbox.gets(DOCUSIGN, "Return the ladder", headers=AUTOMATIC, due="2026-03-03")
    inbox.gets(f'"Ana Silva (Google Docs)" {DRIVE}', "Check the budget")
    inbox.gets("Bo Lind via Docusign <dse@docusign.net>", "Read the offer", headers={"Reply-To": "bo@lind.example"})
    inbox.gets(DOCUSIGN, "Wire the savings", headers={"Reply-To": "ana77@freemail.example"})
    inbox.gets("Ana Silva via Docusign <x@freemail.example>", "Post the jewels", headers={"Reply-To": ANA})
    assert inbox.tasks() == {
        **dict.fromkeys(["Send the keys", "Return the ladder", "Sign Deed"], "Ana Silva"),
        "Check the budget (via Google Docs)": "Ana Silva",
        "Read the offer": "Bo Lind",
        "Wire the savings (from a new address)": "Ana Silva (new address)",
        "Post the jewels (from a new address)": "Ana Silva (new address)",
    }
    assert [task["due"] for task in sam.tasks() if "ladder" in task["title"]] == ["2026-03-20"]
    assert {note.stem for note in sam.vault.glob("people/*")} == {"Ana Silva", "Ana Silva (new address)", "Bo Lind"}
    assert "guest list" in sam.run("say", "what am I waiting for?").out
    hers = sam.read("people/Ana Silva.md")
    assert "Sign Deed" in hers and "savings" not in hers and "offer" not in hers

    inbox.gets(DOCUSIGN, "Done", None, headers=AUTOMATIC | {"Subject": "Completed: Complete with Docusign: Deed.pdf"})
    inbox.gets("Bo Lind <bo@lind.example>", "Book the room")
    tasks = inbox.tasks()
    assert "Sign Deed" not in tasks and tasks["Book the room"] == "Bo Lind"
    assert "Book the room" in sam.read("people/Bo Lind.md")


def test_a_first_name_is_its_only_bearers_and_the_service_itself_closes_that_document(sam):
    inbox = Inbox(sam)
    for sender in (ANA, "Bo Lind <bo@lind.example>", "Bo Park <bo@park.example>"):
        inbox.gets(sender, f"Sign the {sender.split()[1]} note")
    for name, document in (("Ana", "Lease 2026"), ("Ana", "Deed"), ("Bo", "Offer"), ("Cy", "Will")):
        inbox.gets(f"{name} via DocuSign <dse@docusign.net>", TO_SIGN, None, headers={"Subject": f"{document}.pdf"})
    before = inbox.tasks()
    deed = "Sign Deed (via DocuSign)"
    assert [before[title] for title in (deed, "Sign Offer", "Sign Will")] == ["Ana Silva", "Bo", "Cy"]
    assert {note.stem for note in sam.vault.glob("people/*")} == {"Ana Silva", "Bo Lind", "Bo Park"}
    for domain, document in (("net", "Deed"), ("net", "Lease"), ("net", "Silva note"), ("example", "Lease 2026")):
        headers = AUTOMATIC | {"Subject": f"Completed: Complete with Docusign: {document}.pdf"}
        inbox.gets(f"DocuSign <dse@docusign.{domain}>", f"{document} is signed.", None, headers=headers)
    assert before.keys() - inbox.tasks().keys() == {deed}


def test_a_feeds_relayed_sender_joins_her_note_and_has_no_say(sam):
    sam.hear("hers", "Send the keys")
    sam.hear("relayed", "Sign the deed", at("08:40"), sender="Ana Silva via DocuSign")
    sam.hear("ending", "Never mind the keys", at("08:50"), sender="Ana Silva via DocuSign")
    judge = Scripted().on("hers", "request", "Send the keys").on("relayed", "request", "Sign the deed")
    sam.wake(at("09:00"), judge=judge.on("ending", "withdrawn", "the keys"))
    assert [task["person"] for task in sam.tasks()] == ["Ana Silva"] * 2
    assert [note.stem for note in sam.vault.glob("people/*")] == ["Ana Silva"]


def test_writing_to_her_answers_what_she_asked_through_a_service(sam):
    inbox = Inbox(sam)
    inbox.gets(DOCUSIGN, "Is the date right?", headers=AUTOMATIC, confidence=0.5)
    sam.wake(at("07:00", day=3), judge=inbox.judge)
    assert [row["person"] for row in sam.json("unanswered")] == ["Ana Silva"]
    inbox.gets(SAM, "It is.", None, headers={"To": ANA, "Received": None})
    sam.wake(at("08:00", day=3), judge=inbox.judge)
    assert sam.json("unanswered") == []
