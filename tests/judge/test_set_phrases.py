"""Wordings that the embedded reader alone gets wrong, each read by the whole judge."""

from dataclasses import replace
from datetime import date

import pytest

from adapters.sources.items import Person
from adapters.sources.relays import firm_behind
from pulse.judge.contract import Case, OpenItem
from pulse.judge.gate import SURE
from pulse.judge.selector import embedded_judge
from pulse.language.deeds import with_link_named, without_preposition
from pulse.language.handovers import could_be
from pulse.language.set_phrases import is_foreign_thanks
from tests.judge.test_embedded import ANA, OWNER, heard, opinion, written

WEDNESDAY = date(2026, 3, 4)
GUESTS = "Send the guest list"
ASKS = {
    GUESTS: "Could you send me the guest list by Wednesday?",
    "Den Vertrag schicken": "Kannst du mir bis Mittwoch den Vertrag schicken?",
    "De offerte sturen": "Kun je me de offerte voor woensdag sturen?",
    "Envoyer le devis": "Peux-tu m'envoyer le devis ?",
}


def changes(deed, answer, *, owner_owes=False):
    """The kinds of change that an answer in the chat makes to what its writer owes."""
    asker, answerer = (heard, written) if owner_owes else (written, heard)
    ask = asker(ASKS[deed.replace("Ana ", "")])
    cited = {"threads": frozenset("t"), "keys": frozenset([ask.key])}
    item = OpenItem(label="it", title=deed, owner_owes=owner_owes, person=ANA.name, is_asked=not owner_owes, **cited)
    found = embedded_judge().judge([Case(message=answerer(answer), earlier=[ask], open=[item])], OWNER)[0]
    return [proposal.kind for proposal in found.proposals if proposal.task and proposal.confidence >= SURE]


@pytest.mark.parametrize(
    ("deed", "answer", "expected"),
    [
        (GUESTS, "Here is the budget", []),
        (GUESTS, "Sent you the contract", []),
        (GUESTS, "Invoice attached", []),
        (GUESTS, "Here is the spreadsheet", ["delivered"]),
        (GUESTS, "Left it on the desk", ["delivered"]),
        ("Den Vertrag schicken", "Anbei der Vertrag", ["delivered"]),
        ("Den Vertrag schicken", "Anbei die Rechnung", []),
        ("De offerte sturen", "Bij deze de offerte", ["delivered"]),
        ("Envoyer le devis", "Ci-joint le devis", ["delivered"]),
        ("Envoyer le devis", "Voici la facture", []),
        (GUESTS, "I'm out of office until 16 March.", []),
        (GUESTS, "I'm off this week, back on Monday", []),
        (GUESTS, "I'm away until Friday, will send it then", ["moved"]),
    ],
)
def test_only_news_of_the_thing_itself_changes_a_wait(deed, answer, expected):
    assert changes(deed, answer) == expected


def test_a_thing_may_go_by_another_name_or_be_part_of_a_word():
    assert could_be("slides", "Send the deck") and could_be("Vertrag", "Den Mietvertrag schicken")
    assert not could_be("slides", "Send the lease")


def test_the_owner_closes_no_task_by_sending_something_else():
    assert changes("Send Ana the guest list", "Here is the budget", owner_owes=True) == []


@pytest.mark.parametrize(
    ("text", "titles"),
    [
        ("Let me know by Wednesday if you can make the offsite.", ["Answer you about the offsite"]),
        ("Please confirm by Wednesday.", ["Confirm"]),
        ("Merci de confirmer avant mercredi.", ["Confirmer"]),
        ("Could you send me the guest list? Please reply by Wednesday.", ["Send you the guest list"]),
        ("Peux-tu m'envoyer le devis signé avant mercredi ?", ["Envoyer le devis signé"]),
        ("Kun je me de offerte voor woensdag sturen?", ["De offerte voor woensdag sturen"]),
        ("Let me know by Wednesday if you have any questions.", []),
        ("Please note that I have to leave by Wednesday.", []),
    ],
)
def test_the_owners_ask_with_a_deadline(text, titles):
    asks = [found for found in opinion(written(text)).proposals if found.kind == "asked" and found.confidence >= SURE]
    assert [(ask.title, ask.due) for ask in asks] == [(title, WEDNESDAY) for title in titles]


def test_an_ask_is_heard_in_the_owners_mail_to_two():
    mail = written("Ana, could you send me the guest list by Wednesday?")
    mail = replace(mail, medium="mail", subject="Party", to=(ANA, Person("Bo Lind")), direct=False)
    assert [(found.kind, found.confidence >= SURE) for found in opinion(mail).proposals] == [("asked", True)]


def test_foreign_thanks_ask_nothing_but_an_ask_beside_them_does():
    assert opinion(heard("Спасибо большое")).proposals == ()
    texts = ("Dziękuję bardzo!", "Grazie mille, a domani", "ありがとう", "Спасибо, пришли договор", "Tack on the fee")
    assert list(map(is_foreign_thanks, texts)) == [True, True, True, False, False]


def test_words_for_what_has_no_name():
    addresses = ("support@acme.example", "info@mail.acme.co.uk", "jo@acme.example", "info@gmail.com", "support")
    assert list(map(firm_behind, addresses)) == ["Acme", "Acme", "", "", ""]
    assert with_link_named("Check …", "Can you check https://x.example/a?", "en") == "Check the link"
    assert with_link_named("Use password …", "Use password hunter2", "en") == "Use password …"
    assert without_preposition("on Thursday at 3") == "Thursday at 3"
