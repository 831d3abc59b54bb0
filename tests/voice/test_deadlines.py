"""What the briefs say of machines' notices and of invitations with no answer."""

from datetime import date, datetime
from itertools import count

import pytest

from pulse.voice.deadlines import deadline_lines
from pulse.voice.orientation import Orientation
from tests.resident import at
from tests.sources.stores import calendar, event

HOSTING = "Brightline Hosting <billing@mail.brightline.example>"
ANA = "Ana Silva <ana@silva.example>"
FAILED = "Your card was declined. Update your payment method by 5 March to avoid suspension."
_numbers = count()


@pytest.fixture
def box(sam):
    for folder in ("new", "cur", "tmp", ".Sent/new", ".Sent/cur", ".Sent/tmp"):
        (sam.root / "mail" / folder).mkdir(parents=True)
    sam.run("source", "add", "mail", "maildir", f"path={sam.root / 'mail'}")
    return sam.root / "mail"


def deliver(box, sender, subject, text, *, header="Auto-Submitted: auto-generated", folder="new"):
    number = next(_numbers)
    minute = len(list(box.rglob("*.eml")))
    to = ANA if folder != "new" else "sam@rivera.example"
    head = f"From: {sender}\nTo: {to}\nSubject: {subject}\nDate: Mon, 2 Mar 2026 05:{minute:02}:00 +0100\n{header}"
    (box / folder / f"{number}.eml").write_text(f"{head}\nMessage-ID: <{number}@x.example>\n\n{text}\n")


def meeting(title, day, answer="PARTSTAT=NEEDS-ACTION", *more):
    guests = ["ORGANIZER;CN=Ana Silva:mailto:ana@silva.example", f"ATTENDEE;{answer}:mailto:sam@rivera.example"]
    return event(f"{title}@silva.example", f"SUMMARY:{title}", f"DTSTART:202603{day:02}T140000Z", *guests, *more)


def invite(box, method, block):
    text = calendar(block).decode().replace("BEGIN:VEVENT", f"METHOD:{method}\r\nBEGIN:VEVENT")
    sender, folder = ("sam@rivera.example", ".Sent/new") if method == "REPLY" else (ANA, "new")
    deliver(box, sender, method, text, header=f"Content-Type: text/calendar; method={method}", folder=folder)


def lines_on(sam, *days):
    with sam.canon() as canon:
        views = [Orientation(canon, sam.home.config, datetime.fromisoformat(at("06:30", day))) for day in days]
        return ["\n".join(deadline_lines(view, view.today)) for view in views]


def test_a_bill_is_named_once_as_its_day_nears_and_makes_no_task(sam, box):
    deliver(box, HOSTING, "Your invoice is ready", "Issued 1 March. Please pay €40 by 10 March.")
    deliver(box, HOSTING, "Pay at brightline.example", "Your invoice of €40 is due on 10 March. Call +32 470 12 34 56.")
    deliver(box, "Velo <news@velo.example>", "Last chance", "Renew by 5 March and save 20%!")
    deliver(box, "noreply@water.co.uk", "Payment failed", "Your card was declined. Please update it.")
    sam.wake(at("06:30"))
    assert "Deadlines: Water: Payment failed (due now)." in sam.said("morning")[0] and sam.tasks() == []
    assert sam.json("replay", "last")["identical"]
    bill = "Deadlines: Brightline Hosting: Pay at brightline… ({})."
    assert "Brightline" not in lines_on(sam, 5)[0]
    assert lines_on(sam, 6, 10, 11, 12) == [*map(bill.format, ["due Tuesday", "due today", "was due yesterday"]), ""]


def test_a_receipt_ends_its_own_senders_notice_for_good(sam, box):
    for number in (1042, 1043):
        deliver(box, HOSTING, f"Invoice {number}", "Your invoice of €40 is due on 27 March.")
    deliver(box, "Gym <billing@gym.example>", "Invoice 1042", "Your invoice of €40 is due on 27 March.")
    sam.wake(at("06:30"))
    deliver(box, "Brightline <thanks@brightline.example>", "Invoice 1042 is paid", "We have received your payment.")
    sam.wake(at("08:30"))
    assert lines_on(sam, 27) == [
        "Deadlines: Brightline Hosting: Invoice 1043 (due today); Gym: Invoice 1042 (due today)."
    ]


def test_what_is_due_today_is_never_left_out_and_a_document_is_named_early(sam, box):
    for firm, day in zip(["Ash", "Birch", "Cedar", "Elm", "Fir"], [5, 4, 4, 4, 4], strict=True):
        deliver(box, f"{firm} <bills@{firm}.example>", "Your bill", f"Please pay your bill of €40 by {day} March.")
    deliver(box, "City <id@city.example>", "Your passport expires soon", "Your passport expires on 15 April. Renew it.")
    sam.wake(at("06:30"))
    today, early, after = lines_on(sam, 4, 16, 17)
    assert today.count("due today") == 4 and today.endswith("; 1 more.")
    assert (early, after) == ("Deadlines: City: Your passport expires soon (due Wed 15 Apr).", "")


def test_a_document_that_expires_soon_is_named_the_day_after_its_notice(sam, box):
    deliver(box, "City <id@city.example>", "Your passport expires soon", "Your passport expires on 14 March. Renew it.")
    sam.wake(at("06:30"))
    assert [bool(line) for line in lines_on(sam, 3, 4, 7)] == [True, False, True]


def test_an_invitation_by_mail_lasts_until_it_is_answered_or_cancelled(sam, box):
    for title in ("Open", "Answered", "Cancelled", "Moved"):
        invite(box, "REQUEST", meeting(title, 3))
    invite(box, "REQUEST", meeting("Booked", 3, "PARTSTAT=ACCEPTED"))
    invite(box, "REQUEST", meeting("Notice", 3, "PARTSTAT=NEEDS-ACTION;RSVP=FALSE"))
    for title in ("Answered", "Moved"):
        invite(box, "REPLY", meeting(title, 3, "PARTSTAT=ACCEPTED"))
    invite(box, "CANCEL", meeting("Cancelled", 3, "PARTSTAT=NEEDS-ACTION", "SEQUENCE:1"))
    invite(box, "REQUEST", meeting("Moved", 4, "PARTSTAT=NEEDS-ACTION", "SEQUENCE:1"))
    invite(box, "REQUEST", meeting("Answered in words", 3))
    in_thread = f"In-Reply-To: <{next(_numbers) - 1}@x.example>"
    deliver(box, "sam@rivera.example", "Re: REQUEST", "See you there.", header=in_thread, folder=".Sent/new")
    deliver(box, ANA, "Broken", "BEGIN:VCALENDAR\nMETHOD:REQUEST", header="Content-Type: text/calendar")
    sam.wake(at("06:30"))
    both = "Invitations with no answer: “Open” from Ana Silva (tomorrow); “Moved” from Ana Silva (Wednesday)."
    assert lines_on(sam, 2, 5) == [both, ""]


def test_a_calendar_that_tells_of_answers_decides(sam, box):
    for title in ("Both", "Accepted", "Declined"):
        invite(box, "REQUEST", meeting(title, 3))
    events = [
        meeting("Both", 3),
        meeting("Accepted", 3, "PARTSTAT=ACCEPTED"),
        meeting("Declined", 3, "PARTSTAT=DECLINED"),
        meeting("Daily", 2, "PARTSTAT=NEEDS-ACTION", "RRULE:FREQ=DAILY"),
        meeting("Not told", 3, "CN=Sam"),
    ]
    (sam.root / "diary.ics").write_bytes(calendar(*events))
    sam.run("source", "add", "diary", "ics", f"path={sam.root / 'diary.ics'}")
    sam.wake(at("06:30"))
    assert "Invitations with no answer: “Daily” (today); “Both” (tomorrow).\n" in sam.said("morning")[0] + "\n"


def test_a_firm_without_a_bulk_header_makes_no_task_and_a_person_does(sam, box):
    ask = "Your card was declined. Could you please update your payment method by 5 March?"
    deliver(box, HOSTING, "Your payment failed", ask, header="X-Mailer: x")
    deliver(box, ANA, "Your payment failed", ask, header="X-Mailer: x")
    sam.wake(at("06:30"))
    assert [task["person"] for task in sam.tasks()] == ["Ana Silva"]
    assert lines_on(sam, 4) == ["Deadlines: Brightline Hosting: Your payment failed (due tomorrow)."]


def test_what_the_owner_settles_stays_settled_when_it_is_repeated(sam, box):
    deliver(box, HOSTING, "Your invoice", "Please pay €40 by 4 March.")
    invite(box, "REQUEST", meeting("Offsite", 3))
    sam.wake(at("06:30"))
    sam.run("say", "make Brightline a task")
    sam.run("say", "no reply needed to Offsite")
    deliver(box, HOSTING, "Payment reminder", "Your invoice of €40 is due on 4 March.")
    sam.wake(at("08:30"))
    assert [task["due"] for task in sam.tasks()] == ["2026-03-04"] and lines_on(sam, 3) == [""]


def test_a_receipt_ends_only_what_it_pays_and_two_bills_of_one_day_stay_two(sam, box):
    for sender, subject, text in [
        (HOSTING, "Your payment failed", FAILED),
        (HOSTING, "Payment received", "Thanks, we received your payment of 40 EUR."),
        ("Stripe <no-reply@stripe.example>", "Payment to Linear was unsuccessful", FAILED),
        ("Stripe <no-reply@stripe.example>", "Payment to Vercel was unsuccessful", FAILED),
        ("Stripe <no-reply@stripe.example>", "Your receipt from Notion", "Amount paid $10. Thank you."),
        ("Gym <bills@gym.example>", "Invoice 100234", "Please pay €40 by 5 March."),
        ("Gym <bills@gym.example>", "Re: Invoice 100235 - reminder", "Please pay €40 by 5 March."),
        ("Gym <bills@gym.example>", "Payment received", "We have received your payment of €40."),
    ]:
        deliver(box, sender, subject, text)
    sam.wake(at("06:30"))
    line = lines_on(sam, 5)[0]
    assert [line.count(word) for word in ("Brightline", "Linear", "Vercel", "Gym")] == [0, 1, 1, 2]


def test_a_firms_offer_leaves_nothing_and_a_vendor_who_was_written_to_still_gets_a_line(sam, box):
    sent = "From: sam@rivera.example\nTo: billing@mail.brightline.example\nDate: Mon, 2 Mar 2026 04:00:00 +0100\n"
    (box / ".Sent/new/vat").write_text(f"{sent}Subject: VAT\n\nHere is our VAT number.\n")
    for sender, subject, text in [
        (HOSTING, "Your payment failed", FAILED),
        ("Zalando <info@zalando.example>", "Gutschein", "Dein 10 € Gutschein ist nur noch bis 05.03.2026 gültig."),
        ("SaaStr <hello@saastr.example>", "Early bird", "Register by March 5 to lock in your early bird ticket."),
        ("Bo Lind <hello@bolind.example>", "Early bird", "Please register by March 5, so I can get the discount."),
        ("Maes Law <info@maes.example>", "Your file", "Could you sign and return the deed by 5 March?"),
    ]:
        deliver(box, sender, subject, text, header="X-Mailer: x")
    sam.wake(at("06:30"))
    assert sorted(task["person"] for task in sam.tasks()) == ["Bo Lind", "Maes Law"]
    assert lines_on(sam, 4) == ["Deadlines: Brightline Hosting: Your payment failed (due tomorrow)."]
    with sam.canon() as canon:
        assert len(canon.loose_ends.lasting(date(2026, 3, 2))) == 1


def test_fridays_brief_names_mondays_invitation(sam):
    (sam.root / "diary.ics").write_bytes(calendar(meeting("Board", 9)))
    sam.run("source", "add", "diary", "ics", f"path={sam.root / 'diary.ics'}")
    sam.wake(at("06:30", 6))
    assert "Invitations with no answer: “Board” (Monday)." in sam.said("morning")[-1]
