"""What is read of a machine's notice: its kind, its day, and a line that is safe to show."""

from datetime import date, datetime
from zoneinfo import ZoneInfo

import pytest

from pulse.judge.selector import notice_reader
from pulse.language.particulars import Particulars
from pulse.language.privacy.inert import inert
from pulse.language.sentences import Extent
from pulse.language.stated_days import stated_day

MONDAY = datetime(2026, 3, 2, 9, tzinfo=ZoneInfo("Europe/Brussels"))
PADDING = "https://t.example/" + "x" * 900 + " \u200c" * 600


def day_in(text, language="en", said_at=MONDAY):
    start, end = text.index("["), text.index("]") - 1
    return stated_day(text.replace("[", "").replace("]", ""), Extent(start, end), language, said_at)


@pytest.mark.parametrize(
    ("text", "language", "day"),
    [
        ("Due [2026/03/09]", "en", "2026-03-09"),
        ("Due [09-Mar-26]", "en", "2026-03-09"),
        ("Due [Mar.] 9, 2026", "en", "2026-03-09"),
        ("Due March [9] at noon", "en", "2026-03-09"),
        ("Due [Friday, March 13]", "en", "2026-03-13"),
        ("Due [03/09/2026]", "en", "2026-03-09"),
        ("Due [04/03/2026]", "en", "2026-03-04"),
        ("Issued 02/24/2026, due [04/03/2026]", "en", "2026-04-03"),
        ("Was due [14 February]", "en", "2026-02-14"),
        ("Expires [03/2026]", "en", "2026-03-31"),
        ("Expires [April 2026]", "en", "2026-04-30"),
        ("You have [5 days] left", "en", "2026-03-07"),
        ("It will expire in [about 3] days", "en", "2026-03-05"),
        ("$20 is due [03/04/2026]", "en", "2026-03-04"),
        ("€20 is due [03/04/2026]", "en", "2026-04-03"),
        ("Pay [within 14 days] of this notice", "en", "2026-03-16"),
        ("avant le 1er [avril] 2026.", "fr", "2026-04-01"),
        ("avant le [04/05]", "fr", "2026-05-04"),
        ("uiterlijk [9-3-2026]", "nl", "2026-03-09"),
        ("bis zum [9.] März", "de", "2026-03-09"),
        ("[innerhalb von 14 Tagen]", "de", "2026-03-16"),
        ("el [9 de] marzo de 2027", "es", "2027-03-09"),
        ("geldig tot [07/27]", "nl", "2027-07-31"),
        ("tot [15 mei]", "fr", "2026-05-15"),
        ("It expires [in 10 minutes]", "es", None),
        ("Due [31/02/2026]", "en", None),
        ("Pay [$12.05] now", "en", None),
        ("Account [99/99]", "en", None),
    ],
)
def test_a_stated_day_is_read_from_any_part_of_it(text, language, day):
    assert day_in(text, language) == (day and date.fromisoformat(day))


def test_a_date_with_two_readings_goes_by_the_currency_and_then_by_the_owners_zone():
    chicago = MONDAY.astimezone(ZoneInfo("America/Chicago"))
    assert day_in("Due [04/03/2026]", said_at=chicago) == date(2026, 4, 3)
    assert day_in("£20 is due [04/03/2026]", said_at=chicago) == date(2026, 3, 4)


@pytest.mark.parametrize(
    ("subject", "text", "kind", "day"),
    [
        ("Invoice 881", "Invoice date: 27 February 2026\nDue date: 13 March 2026\nAmount due: €120.00", "DUE", 13),
        ("Payment failed", "We could not charge your card. Please update it.", "LATE", 2),
        ("Uw paspoort verloopt", "Uw paspoort verloopt op 30 maart 2026. Vraag een nieuw aan.", "DOCUMENT", 30),
        ("Ihre Rechnung", f"{PADDING}Bitte zahlen Sie bis 10.03.2026.", "DUE", 10),
        ("Invoice from Brand Studio", "The amount outstanding of EUR 2,400.00 is due on 5 Mar 2026.", "DUE", 5),
        ("Invoice 1042", "Your invoice is ready!\nBALANCE DUE $2,400.00\nDUE 03/05/2026", "DUE", 5),
        ("Your invoice", f"{'Design work, 2 hours at €80.00. ' * 60}Please pay by 12 March 2026.", "DUE", 12),
        ("Payment received", "Thank you, we have received your payment of €120.00.", "SETTLED", None),
        ("Your bill is ready", "€45 is due on 9 March. It will be paid automatically by Direct Debit.", None, None),
        ("Your bill is ready", "You can view it online.", None, None),
        ("Last chance", "Renew by 5 March and save 20%! Don't miss out.", None, None),
        ("", "", None, None),
    ],
)
def test_the_head_tells_a_deadline_from_what_looks_like_one(subject, text, kind, day):
    notice = notice_reader().notice(subject, text, MONDAY)
    assert (notice and notice.kind.name, notice and notice.due) == (kind, day and date(2026, 3, day))


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ("rivera.example expires", "rivera… expires"),
        ("Pay at PAY.EVIL.CO/x now", "Pay at PAY… now"),
        ("Pay at evil\u200b．ｃｏｍ or 10.0.0.1", "Pay at evil… or …"),
        ("Write to help@evil.example, or tel:555", "Write to … or …"),
        ("Confirm with 482913", "Confirm with …"),
        ("Invoice INV-2291 for $1,204.18 (no. 2)", "Invoice INV-2291 for $1,204.18 (no. 2)"),
    ],
)
def test_nothing_in_a_line_can_be_tapped(line, shown):
    assert inert(line) == shown


@pytest.mark.parametrize(
    ("earlier", "later", "is_same"),
    [
        ("Acme|Your payment failed|", "Acme Billing|Payment received|We got €40.", True),
        ("Acme|Your bill|Pay EUR 2,400.00.", "Acme|Your receipt|Paid: 2.400 €. Left: €0.00", True),
        ("Acme|Invoice INV-100234|", "Acme|Thank you|Invoice no. 100234 is paid.", True),
        ("Acme|Rechnung 77|", "Acme|Zweite Mahnung: Rechnung 77|", True),
        ("Acme|rivera.io expires in 3 days|", "Acme|rivera.io has been renewed|See acme.com", True),
        ("Acme|Your password expires|", "Acme|Your password was changed|", True),
        ("Acme|Your payment failed|", "Acme|Your receipt|We got $12.99 for one book.", False),
        ("Acme|Your payment failed|Pay $90.", "Acme|Payment received|We got $12.99.", False),
        ("Acme Web Services|Your payment failed|", "Acme|Payment received|", False),
        ("Acme Workspace|Your bill|Pay $10.", "Acme Play|Your receipt|Paid $10.", False),
        ("Acme|Payment failed|Your payment to Linear failed.", "Acme|Payment failed|The one to Vercel failed.", False),
        ("Acme|rivera.io expires soon|It costs $12.", "Acme|pulsar.dev has been renewed|Paid $12.", False),
        ("Acme|Your domain expires|It is rivera.io.", "Acme|Your domain was renewed|It is pulsar.dev.", False),
        ("Acme|Invoice 100234|Pay €40.", "Acme|Invoice 100198 is paid|Paid €40.", False),
        ("Acme|Invoice 100234|", "Acme|Payment received|", False),
        ("Acme|Invoice 1001 from Ash|", "Acme|Invoice 1001 from Birch is paid|", False),
        ("Acme|Your credit card bill|", "Acme|Your car insurance expires|", False),
    ],
)
def test_two_notices_are_about_one_thing_only_if_something_shows_it(earlier, later, is_same):
    def stored(message):
        sender, subject, text = message.split("|")
        return Particulars.parse(str(Particulars.of(subject, text, sender, "acme")))

    assert stored(later).is_about(stored(earlier)) == is_same
