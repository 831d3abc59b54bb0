"""Mail through alias services. The headers have the services' own shapes, with invented people."""

from dataclasses import replace

import pytest

from adapters.sources.items import Person
from adapters.sources.mail.parse import parse_mail
from tests.sources.mail_stores import MONDAY, OWNER, SAM, mail

ASK = "Would you water the ferns on Sunday?"
ALIAS = "plants@sam.alias.example"
TO_ANA = "plants+ana=silva.example@sam.alias.example"
WITH_ALIAS = OWNER.also_at(ALIAS)
LEAVE = "<https://seeds.example/leave?u=7>"


def addy(sender="ana@silva.example", name="Ana Silva"):
    return {
        "From": f"\"{name} '{sender.replace('@', ' at ')}'\" <plants+{sender.replace('@', '=')}@sam.alias.example>",
        "To": ALIAS,
        "Feedback-ID": "F:5c1e:anonaddy",
        "List-Unsubscribe": "<https://app.alias.example/deactivate-one-click/5c1e?signature=0a>",
        "List-Unsubscribe-Post": "List-Unsubscribe=One-Click",
        "X-AnonAddy-Original-Sender": sender,
        "X-AnonAddy-Original-Envelope-From": sender,
    }


def addy_with_reply_to(sender="ana@silva.example", name="Ana Silva"):
    usual = addy(sender, name)
    return usual | {"From": f"\"{name} '{sender}'\" <{ALIAS}>", "Reply-To": usual["From"]}


def simplelogin(sender="ana@silva.example", name="Ana Silva"):
    return {
        "From": f'"{name} - {sender.replace("@", " at ")}" <qzkrw@simplelogin.co>',
        "To": ALIAS,
        "List-Unsubscribe": "<mailto:unsubscribe@simplelogin.co?subject=un.WzIsIDQxXQ.c2ln>",
        "X-SimpleLogin-Type": "Forward",
        "X-SimpleLogin-Envelope-To": ALIAS,
    }


def relay(sender="ana@silva.example", name="Ana Silva"):
    return {
        "From": f'"{name} <{sender}> [via Relay]" <k3fern@mozmail.com>',
        "Resent-From": f"{name} <{sender}>",
        "Feedback-ID": "::1.us-east-1.c2ln=:AmazonSES",
    }


def duckduckgo(sender="ana@silva.example", name="Ana Silva"):
    return {
        "From": f"{name} <{sender.replace('@', '_at_')}_newsletters@duck.com>",
        "To": "newsletters@duck.com",
        "Return-Path": "<Bounce0=1=2=fern@duck.com>",
        "Duck-Original-From": f"{name} <{sender}>",
    }


def icloud(sender="ana@silva.example", name="Ana Silva"):
    return {
        "From": f"{name} <{sender.replace('@', '_at_').replace('.', '_')}_x7f2@icloud.com>",
        "To": "Hide My Email <fern.pot-0a@icloud.com>",
        "X-ICLOUD-HME": f"p=fern.pot-0a@icloud.com; d=; f=sam@rivera.example; r=to; s={sender}",
    }


SERVICES = [addy, addy_with_reply_to, simplelogin, relay, duckduckgo, icloud]


def parse(headers, text=ASK, owner=OWNER, sent=False, **content):
    return parse_mail(mail(text, headers=headers, **content), owner=owner, arrived=MONDAY, sent=sent).message


@pytest.mark.parametrize("service", SERVICES)
@pytest.mark.parametrize(
    "owner", [OWNER, WITH_ALIAS.also_at("k3fern@mozmail.com"), replace(OWNER, addresses=frozenset())]
)
def test_a_persons_mail_stays_personal(service, owner):
    message = parse(service(), owner=owner)
    assert (message.sender.name, message.text, message.to) == ("Ana Silva", ASK, ())
    assert message.direct and not (message.bulk or message.from_owner or message.claims_owner)


@pytest.mark.parametrize("service", SERVICES)
def test_a_newsletter_stays_bulk(service):
    assert parse(service("no-reply@seeds.example", "Seeds")).bulk
    assert parse(service("fred@fireflies.ai", "Fred")).bulk
    assert parse(service() | {"List-Unsubscribe": LEAVE}).bulk
    assert parse(service(), "Bulbs are in.\n\nClick here to unsubscribe.").bulk


@pytest.mark.parametrize(
    ("headers", "bulk"),
    [
        (addy() | {"List-Unsubscribe": "<https://app.alias.example/block-email-one-click/5c1e>"}, False),
        (addy() | {"Return-Path": "<newsletters@sam.alias.example>"}, False),
        (addy() | {"From": "Ana <notifications+ana=silva.example@sam.alias.example>"}, False),
        (addy() | {"X-AnonAddy-Original-Envelope-From": "growers-bounces@lists.example"}, True),
        (simplelogin() | {"List-Unsubscribe": "<https://app.simplelogin.io/dashboard/block_contact/41>"}, False),
        (simplelogin() | {"List-Unsubscribe": "<mailto:unsubscribe@simplelogin.co?subject=41=>"}, False),
        (simplelogin() | {"List-Unsubscribe": "<x:y>", "X-SimpleLogin-Unsub-Behaviour": "alias-disable"}, False),
        (simplelogin() | {"List-Unsubscribe": "<mailto:unsubscribe@simplelogin.co?subject=un.WzQsIFsw.c2ln>"}, True),
        (simplelogin() | {"X-SimpleLogin-Original-List-Unsubscribe": LEAVE}, True),
        (duckduckgo() | {"Feedback-ID": "7:spring:esp"}, True),
        ({"Feedback-ID": "::1.us-east-1.c2ln=:AmazonSES", "Resent-From": "bo@lind.example"}, True),
    ],
)
def test_only_what_the_service_added_is_excused(headers, bulk):
    assert parse(headers).bulk is bulk


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ("Silva, Ana 'ana at silva.example'", "Ana Silva"),
        ("Ana Silva - ana(a)silva.example", "Ana Silva"),
        ("Ana Silva - silva.example", "Ana Silva"),
        ("Ana Silva - Lettings", "Ana Silva - Lettings"),
        ("Ana O'Neill", "Ana O'Neill"),
        ("ana at silva.example", ""),
        ("ana at silva.example 'ana at silva.example'", ""),
        ("ana@silva.example [via Relay]", ""),
    ],
)
def test_the_name_loses_the_address_that_was_added(written, name):
    assert parse(addy() | {"From": f'"{written}" <{TO_ANA}>'}).sender == Person(name, TO_ANA)


@pytest.mark.parametrize("service", [addy, addy_with_reply_to])
def test_the_owners_answer_goes_to_the_handle_that_wrote(service):
    answer = parse({"From": SAM, "To": addy()["From"]}, owner=WITH_ALIAS, sent=True)
    assert answer.to == (parse(service(), owner=WITH_ALIAS).sender,) == (Person("Ana Silva", TO_ANA),)


def test_other_addressees_are_not_the_owner_and_an_alias_on_copy_is_not_direct():
    bo = "plants+bo=lind.example@sam.alias.example"
    message = parse(addy() | {"To": f"Bo Lind <{bo}>", "Cc": ALIAS}, owner=WITH_ALIAS)
    assert (message.to, message.cc, message.direct) == ((Person("Bo Lind", bo),), (), False)
    assert not parse(addy() | {"X-AnonAddy-Original-To": "bo@lind.example"}).direct
    assert parse(addy() | {"X-AnonAddy-Original-To": "plants+ferns@sam.alias.example"}).direct


@pytest.mark.parametrize("service", [addy_with_reply_to, relay])
def test_senders_behind_one_from_address_are_different_people(service):
    assert parse(service()).sender.handle != parse(service("max@else.example")).sender.handle


@pytest.mark.parametrize("service", SERVICES)
@pytest.mark.parametrize("claimed", ["ana@silva.example", "sam@rivera.example"])
def test_a_forged_header_gives_a_stranger_nobody_elses_handle(service, claimed):
    message = parse(service(claimed) | {"From": "max@else.example", "Received": None})
    assert message.sender.handle.startswith("max") and message.sender.handle.endswith("@else.example")
    assert not message.from_owner


@pytest.mark.parametrize("service", SERVICES)
def test_the_owners_address_is_only_claimed_whatever_a_service_says(service):
    through_alias = service("sam@rivera.example") | {"Received": None}
    forged = service() | {"From": SAM, "Delivered-To": "sam@rivera.example"}
    for headers in (through_alias, forged):
        message = parse(headers)
        assert message.claims_owner and not message.from_owner


@pytest.mark.parametrize(
    ("service", "text"),
    [
        (addy, f"<!--banner-info-->\nTo deactivate this alias, see\n\nhttps://a.example\n<!--banner-info-->\n\n{ASK}"),
        (addy, f"{ASK}\n\n<!--banner-info-->\nThis email was sent to {ALIAS}.\n<!--banner-info-->"),
        (simplelogin, f'Forwarded by SimpleLogin to {ALIAS} from "Ana" with "Ferns" as subject\n---\n{ASK}'),
        (
            simplelogin,
            "This email failed anti-phishing checks when it was received by SimpleLogin, be careful.\n"
            f"More info on https://simplelogin.example\n   \n{'-' * 30}\n{ASK}",
        ),
        (relay, f"Sent to your alias. To stop receiving emails, go to your dashboard.\n---Begin Email---\n{ASK}"),
        (duckduckgo, f"DuckDuckGo removed 2 trackers. More\n\nReport Spam\n\n{ASK}"),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_banner_in_plain_text_is_neither_words_nor_a_footer(service, text, newline):
    message = parse(service(), text.replace("\n", newline))
    assert (message.text, message.bulk) == (ASK, False)


@pytest.mark.parametrize(
    "banner",
    [
        f"<div id=addy-banner>To: {ALIAS}<br>From: ana@silva.example<br>Actions: Deactivate</div>",
        f"<div>This email was sent to {ALIAS} from Ana<br>Click <a>here</a> to deactivate this alias</div>",
        "<table id=relay-email-header><tr><td>Upgrade now</td></tr></table>",
        "<table data-email-protection=duckduckgo-email-protection-banner><tr><td>Deactivate</td></tr></table>",
    ],
)
def test_a_banner_in_html_is_not_the_senders_words(banner):
    assert parse(addy(), f"{banner}<p>{ASK}</p>", subtype="html").text == ASK


@pytest.mark.parametrize(
    ("service", "key"),
    [(addy, "4104611c00167206"), (addy_with_reply_to, "26bea7d807907539"), (relay, "0a165caf28a50c0d")],
)
def test_keys_that_are_already_stored_still_fit(service, key):
    assert parse(service() | {"Message-ID": "<ferns@silva.example>"}, owner=WITH_ALIAS).key == key
