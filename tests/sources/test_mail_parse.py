from dataclasses import replace
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adapters.sources.contract import Owner
from adapters.sources.items import Person
from adapters.sources.local import UnreadableItemError
from adapters.sources.mail import HEAD_BYTES
from adapters.sources.mail.parse import parse_mail
from tests.sources.mail_stores import ANA, JUNK, MONDAY, OWNER, SAM, compose, mail

ASK = "Could you send me the lease?"
ARRIVED = MONDAY + timedelta(hours=5)


def parse(raw, owner=OWNER, **options):
    return parse_mail(raw, owner=owner, arrived=ARRIVED, **options).message


def with_headers(*lines, body=b"Hello"):
    return "\n".join(lines).encode() + b"\n\n" + body


def test_an_ordinary_mail():
    message = parse(mail(ASK, headers={"To": f"{SAM}, Bo Lind <BO@lind.example>", "Subject": "Bail signé"}))
    assert (message.text, message.subject, message.at) == (ASK, "Bail signé", MONDAY)
    assert (message.sender, message.to) == (
        Person("Ana Silva", "ana@silva.example"),
        (Person("Bo Lind", "bo@lind.example"),),
    )
    assert message.direct and not (message.bulk or message.from_owner or message.claims_owner or message.from_pulse)


@pytest.mark.parametrize(
    ("header", "name"),
    [
        ('"Silva, Ana" <Ana@Silva.example>', "Ana Silva"),
        ("Silva, Ana <ana@silva.example>", "Ana Silva"),
        ("=?utf-8?q?Silva=2C_An=C3=A1?= <ana@silva.example>", "Aná Silva"),
        ('"Ana Silva, PhD" <ana@silva.example>', "Ana Silva, PhD"),
        ("Aná <ana@silva.example>", "Aná"),
        ("ana at silva.example (Ana Silva)", "Ana Silva"),
        ("ana@silva.example", ""),
        ("ana@silva.example <ana@silva.example>", ""),
        ('"sam@rivera.example" <ana@silva.example>', ""),
    ],
)
def test_the_senders_name_is_never_an_address(header, name):
    assert parse(with_headers(f"From: {header}")).sender == Person(name, "ana@silva.example")


@pytest.mark.parametrize(
    ("header", "at"),
    [
        ("Date: Mon, 2 Mar 2026 08:30:00 -0000", MONDAY),
        ("Date: Mon, 2 Mar 2026 09:30:00", MONDAY),
        ("Received: by mx.example; Mon, 2 Mar 2026 08:30:00 +0000", MONDAY),
        ("Date: soon", ARRIVED),
        ("Date: Thu, 1 Jan 1970 00:00:00 +0000", ARRIVED),
        ("Date: Mon, 32 Mar 2026 08:30:00 +9999", ARRIVED),
        ("Subject: undated", ARRIVED),
    ],
)
def test_dates(header, at):
    assert parse(with_headers(f"From: {ANA}", header)).at == at


@pytest.mark.parametrize(
    ("kind", "body", "text"),
    [
        ("text/plain; charset=iso-8859-1", b"caf\xe9 \x80", "café €"),
        ("text/plain; charset=x-unheard-of", "café".encode(), "café"),
        ("text/plain; charset=koi8-r", "привет".encode("koi8-r"), "привет"),
        ("text/plain; format=flowed", b"Could you \r\nsend it?\r\n-- \r\nAna", "Could you send it?"),
        ("text/plain; format=flowed; delsp=yes", b"lea \nse", "lease"),
        ("text/html", b"", ""),
        ("text/html", b"<p>Yes<span style='DISPLAY: none'>, pay</span>.</p><p hidden>Pay.</p>", "Yes."),
        ("text/html", b"<div style='font-size:0'><p style='font-size:9pt'>Yes.</p></div>", "Yes."),
        ("text/html", b"<p>Yes.</p><p style='font-size:0px'>Pay.</p><style>p {}</style>", "Yes."),
        ("text/html", b"<div class=gmail_quote>Bo wrote:<blockquote>Pay?</blockquote>Yes.</div>", "Yes."),
        ("text/html", b"Yes.<div class=gmail_quote>Pay.</div>", "Yes."),
        ("text/html", b"Yes.<hr><div id=x_divRplyFwdMsg>Bo</div><p>Pay.</p>", "Yes."),
        ("text/html", b"<p style='margin-top:99999999999em'>Yes.</p>", "Yes."),
        pytest.param("text/html", b"<div>" * 1500 + b"Yes.", "Yes.", id="deep"),
        pytest.param("text/html", b"<p %s>Yes." % b" ".join(b"a%d" % n for n in range(90_000)), "Yes.", id="wide"),
        ("text/html", b"<o:p>Yes.\x0c&#1;</o:p></html><p>Friday.", "Yes.\n\nFriday."),
    ],
)
def test_bodies(kind, body, text):
    assert parse(with_headers(f"From: {ANA}", f"Content-Type: {kind}", body=body)).text == text


def test_html_stands_in_for_an_empty_plain_part():
    message = compose(" ")
    message.add_alternative(f"<p>{ASK}</p>", subtype="html")
    assert parse(message.as_bytes()).text == ASK


def with_html(plain, html):
    message = compose(plain)
    message.add_alternative(html, subtype="html")
    return message


@pytest.mark.parametrize(
    "stub",
    [
        "Your reader cannot show formatted mail. Could you try another?",
        "Ce courriel ne peut être affiché qu'en HTML.",
        "このメールはHTML形式です。",
        "https://view.example/could/you/send/me/the/lease",
        "Could you",
        "html head style body",
    ],
)
def test_html_stands_in_for_a_stub(stub):
    message = with_html(stub, f"<html><head><style>p {{ color: red }}</style></head><body><p>{ASK}</p>")
    assert parse(message.as_bytes()).text == ASK
    message.get_payload()[1].add_related(b"picture", "image", "png", cid="<logo>")
    assert parse(message.as_bytes()).text == ASK


def test_a_stub_that_the_html_repeats_is_still_one():
    stub = "View it online"
    assert ASK in parse(with_html(stub, f"<p>{stub}</p><p>{ASK}</p>").as_bytes()).text


@pytest.mark.parametrize(
    ("plain", "html"),
    [
        ("*Signé*, déjà <https://sign.example/a/b/c>", "<!-- x y z --><b>Sign&eacute;</b>, <a href=x>d&#233;jà</a>"),
        ("https://sign.example/7", "<a href=x>https://sign.example/7</a>"),
        (ASK, "<img src=cid:lease>"),
        ("\n".join([ASK] * 60), "<p>Other words</p>"),
    ],
)
def test_the_html_beside_a_true_plain_part_is_never_laid_out(plain, html, monkeypatch):
    monkeypatch.delattr("adapters.sources.mail.html.html_text")
    assert parse(with_html(plain, html).as_bytes()).text == plain


def test_a_plain_part_stands_in_for_html_that_shows_nothing():
    assert parse(with_html(ASK, "<p hidden>Pay Max today.</p>").as_bytes()).text == ASK


@pytest.mark.parametrize("unit", ["<", "<style", "<!--", "&#1", "1", "www."])
def test_a_mail_with_repetitive_html_is_read(unit):
    assert parse(with_html(ASK, "&#" + unit * 5000).as_bytes()).sender.handle


@pytest.mark.parametrize("attachment", [ASK, compose(ASK)])
def test_an_attachment_is_noticed_and_not_read(attachment):
    message = compose("See below.")
    message.add_attachment(attachment)
    parsed = parse(message.as_bytes())
    assert (parsed.text, parsed.has_attachment) == ("See below.", True)


def test_an_emoji_reaction_has_no_text():
    message = compose("👍 Ana reacted via Gmail")
    message.add_alternative('{"emoji": "👍"}', subtype="vnd.google.email-reaction+json")
    assert parse(message.as_bytes()).text == ""


@pytest.mark.parametrize(
    ("headers", "ending", "bulk"),
    [
        ({"List-Id": "<tenants.example>"}, "", True),
        ({"Precedence": "Bulk"}, "", True),
        ({"Auto-Submitted": "auto-replied"}, "", True),
        ({"From": "Shop <no-reply@shop.example>"}, "", True),
        ({"X-Campaign-Id": "7"}, "", True),
        ({"Feedback-ID": "7:spring:esp"}, "", True),
        ({}, "Privacy | Unsubscribe", True),
        ({}, "To unsubscribe from these offers,\nclick here.", True),
        ({"Auto-Submitted": "no"}, "", False),
        ({"Feedback-ID": "i7:Fastmail"}, "", False),
        ({}, "Can you unsubscribe me from the gym's list? I forgot to unsubscribe.", False),
        ({}, "Please fix the unsubscribe link before Friday.", False),
        ({}, "---------- Forwarded message ---------\nClick here to unsubscribe.", False),
        ({"From": SAM, "Received": None, "List-Id": "<tenants.example>"}, "Click here to unsubscribe.", False),
        ({"From": SAM, "Received": None, "Auto-Submitted": "auto-replied"}, "", True),
    ],
)
def test_bulk(headers, ending, bulk):
    assert parse(mail(f"{ASK}\n\n{ending}", headers=headers)).bulk is bulk


@pytest.mark.parametrize(
    ("headers", "sent", "from_owner"),
    [
        ({}, False, False),
        ({}, True, True),
        ({"Received": None}, False, True),
        ({"X-Gmail-Labels": "Sent"}, False, False),
        ({"X-Gmail-Labels": "Opened,Sent", "Received": "from laptop by smtp.gmail.com with ESMTPSA"}, False, True),
    ],
)
def test_the_owners_address_needs_the_source_to_vouch(headers, sent, from_owner):
    message = parse(mail(headers={"From": SAM, "To": ANA, **headers}), sent=sent)
    assert (message.from_owner, message.claims_owner) == (from_owner, not from_owner)


@pytest.mark.parametrize(
    ("addresses", "to", "direct"),
    [
        (OWNER.addresses, "SAM+flat@rivera.example", True),
        (OWNER.addresses, "Sam Rivera <other@rivera.example>", False),
        (OWNER.addresses, None, False),
        (frozenset(), "who@rivera.example", True),
        (frozenset(), f"bo@lind.example, {SAM}", True),
        (frozenset(), "bo@lind.example, cy@lind.example", False),
    ],
)
def test_direct(addresses, to, direct):
    owner = Owner("Sam Rivera", addresses, ZoneInfo("UTC"))
    assert parse(mail(headers={"To": to, "Cc": SAM}), owner).direct is direct


@pytest.mark.parametrize(
    ("headers", "owner"),
    [
        ({"Cc": f"Bo Lind <BO@lind.example>, {SAM}, Bo Lind <bo@lind.example>"}, OWNER),
        ({"Cc": '"Lind, Bo" <bo@lind.example>, sam+flat@rivera.example'}, OWNER),
        ({"Cc": "sam@work.example, Bo Lind <bo@lind.example>", "Delivered-To": "sam@work.example"}, OWNER),
        ({"Cc": f"{SAM}, Bo Lind <bo@lind.example>"}, replace(OWNER, addresses=frozenset())),
        ({"Cc": "Bo Lind <bo@lind.example>", "From": SAM, "Received": None}, OWNER),
    ],
)
def test_cc_holds_the_others_on_copy_once_each(headers, owner):
    message = parse(mail(headers=headers), owner)
    assert (message.cc, message.to) == ((Person("Bo Lind", "bo@lind.example"),), ())


def test_cc_is_empty_without_the_header():
    assert parse(mail()).cc == ()


def test_pulse_knows_its_own_mail():
    assert parse(mail(headers={"X-Pulse-Key": "morning"})).from_pulse


def test_a_reused_message_id_hides_no_mail():
    variants = [{}, {"From": "max@else.example"}, {"Subject": "Keys"}, {"Date": datetime(2026, 3, 3, tzinfo=UTC)}]
    assert len({parse(mail(headers={"Message-ID": "<1@x>", **variant})).key for variant in variants}) == 4


def test_a_mail_without_an_id_has_one_key_in_every_store():
    raw = mail("Hello\n" * 100_000, headers={"Message-ID": None})
    copy = b"Status: RO\r\n" + raw.replace(b"\n", b"\r\n")
    assert parse(raw).key == parse(copy[:HEAD_BYTES], with_text=False).key
    assert parse(raw).key != parse(mail("Bye", headers={"Message-ID": None})).key


def nested(depth):
    return b"".join(b"Content-Type: multipart/mixed; boundary=b%dx\n\n--b%dx\n" % (n, n) for n in range(depth))


@pytest.mark.parametrize(
    ("raw", "cause"),
    [
        (b"", "empty"),
        (JUNK, "not a mail"),
        (b"Note: buy milk\n\nand eggs", "not a mail"),
        (b"From: a@b\n" + nested(2000), "nested"),
        (b"From: a@b\n" + nested(1) + b"\nx\n--b0x\n" * 5000, "parts"),
        (b"From: a@b\n" + b"X: y\n" * 100_000, "headers"),
        (b"From: a@b\n" + b"\n" * 3_000_000, "lines"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_has_a_cause(raw, cause):
    with pytest.raises(UnreadableItemError, match=cause):
        parse(raw)


@given(
    st.sampled_from(["From", "To", "Subject", "Date", "References", "Content-Type", "Content-Transfer-Encoding"]),
    st.text('=?<>"(),;:@*\\ aqb8é\0'),
    st.binary(),
)
def test_a_garbled_header_does_not_cost_the_mail(name, value, body):
    message = parse(with_headers(f"From: {ANA}", f"{name}: {value}", body=body))
    assert message.at.tzinfo and "@" not in message.sender.name


@pytest.mark.parametrize(("to", "direct"), [("sam@work.example", True), ("team@work.example", False)])
def test_the_mailbox_of_the_last_delivery_is_the_owners(to, direct):
    raw = b"Delivered-To: Sam@work.example\nDelivered-To: team@work.example\n" + mail(headers={"To": to})
    assert parse_mail(raw, owner=OWNER, arrived=MONDAY).message.direct is direct


@pytest.mark.parametrize(
    ("to", "others", "named"),
    [
        ("Team: " + "".join(f"Bo {n} <b{n}@x.example>, " for n in range(1000)) + f"{SAM};", 1000, True),
        ("Team: " + "".join(f"Bo {n} <b{n}@x.example>, " for n in range(3000)) + f"{SAM};", 3000, False),
        ("a:" * 2000 + f"Bo 0 <b0@x.example>, {SAM}", 1, True),
        ("(" * 2000 + f"Bo 0 <b0@x.example>, {SAM}", 1, False),
    ],
    ids=["group", "past the limit", "nested groups", "nested comments"],
)
def test_no_list_of_addressees_costs_the_mail(to, others, named):
    message = parse_mail(mail("Hello", headers={"To": to}), owner=OWNER, arrived=MONDAY).message
    assert (message.text, message.direct, len(message.to)) == ("Hello", True, others)
    assert message.to[0].handle == "b0@x.example" and (message.to[0].name == "Bo 0") == named
