import pytest
from hypothesis import given
from hypothesis import strategies as st

from adapters.sources.mail.own_words import own_words

NOTE = "Can you take this one?"
ASK = "Please send me the lease."
DISCLAIMER = (
    "This e-mail and any attachments are confidential and intended solely for the addressee.\n"
    "If you have received it in error, please notify the sender and delete it."
)


@pytest.mark.parametrize(
    "rest",
    [
        f"> {ASK}",
        f"On 2 Feb 2026, Ana Silva wrote:\n> {ASK}",
        f"On Mon, Feb 2, 2026 at 9:15 AM Ana Silva <ana@silva.example> wrote:\n\n{ASK}",
        f"On Mon, Feb 2, 2026 at 9:15 AM Ana Maria da Silva <\nana@silva.example> wrote:\n\n> {ASK}",
        f"On Mon, Feb 2, 2026 at 9:15 AM Ana Maria da Silva <ana@silva.example\n> wrote:\n\n> {ASK}",
        f"Am 02.02.26 um 09:15 schrieb Ana Silva:\n> {ASK}",
        f"Ngày 2 thg 2, 2026 lúc 09:15 Ana Silva <ana@silva.example> đã gửi:\n{ASK}",
        f"Ana Silva writes:\n\n> {ASK}",
        f"-----Original Message-----\n{ASK}",
        f"{'_' * 32}\nFrom: Ana Silva\nSent: Monday\nTo: Sam Rivera\nSubject: Lease\n\n{ASK}",
        f"Nuo: Ana <ana@silva.example>\nKada: 2026-02-02 09:15\nKam: sam@rivera.example\nTema: Nuoma\n\n{ASK}",
        f"Begin forwarded message:\n\nFrom: Ana <ana@silva.example>\nSubject: Lease\n\n{ASK}",
        "-- \nAna Silva\nPlease book time with me online.",
        "--\nAna Silva",
        "Sent from my iPhone",
        "Get Outlook for Android<https://outlook.example>",
        f"{'_' * 40}\nTenants mailing list\ntenants@lists.example",
        f"CONFIDENTIALITY NOTICE\n\n{DISCLAIMER}",
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_only_the_note_on_top_is_left(rest, newline):
    assert own_words(f"{NOTE}\n\n{rest}\n".replace("\n", newline)) == NOTE


@pytest.mark.parametrize(
    "text",
    [
        "On Friday I am away.\nFrom Monday on, can you cover?",
        "On 3 March 2026 at 10:00 we need the following:\nthe lease",
        "To do:\n- sign\n- scan\n-- by Friday, please",
        "Please book:\nFrom: Brussels\nTo: Paris\nDate: 3 March 2026 10:00",
        "Join us.\nWhen: 3 March 2026 10:00\nWhere: Room 4\nHost: Bo <bo@lind.example>\nBring: the lease",
        "--- Agenda ---\nCan you chair?",
        "Hi Sam,\nThanks!\nOne more thing\nCall the landlord",
        "Hi Sam,\n\nThanks,\nAna\nDeadline: Friday",
        "This email is confidential. Please sign the lease.",
        "Sent from my desk, where the lease still is not.",
        "Please add Bo to the\ntenants mailing list",
    ],
)
def test_words_that_only_look_like_a_quote_or_signature_stay(text):
    assert own_words(text) == text


@pytest.mark.parametrize("rule", ["_" * 32, "-" * 60, "---", "--", "=====", "* * *", "~~~~", "———"])
@pytest.mark.parametrize(
    "below",
    [
        ASK,
        "Sign lease\nhttps://sign.example/7",
        "Bitte Vertrag unterschreiben\nhttps://sign.example/7",
        "Next Steps:\nDeposit\nhttps://pay.example/7",
        "Open Points\n1. Deposit\n2. Keys\nBo: +32 470 12 34 56",
        "Rent\n| Month | Amount |\n| May | 900 |",
        "Add Bo to the tenants mailing list",
        "From: Ghent\nTo: Lille\nBook two seats.",
        "**Forwarded** the deposit. Can you check?",
    ],
)
def test_words_below_a_rule_stay(rule, below):
    text = f"{NOTE}\n{rule}\n{below}"
    assert own_words(text) == text


@pytest.mark.parametrize("files", ["", "\n\n - lease.pdf"])
def test_a_card_below_a_rule_goes(files):
    assert own_words(f"{NOTE}\n\n{'_' * 20}\nAna da Silva\nHead of Lettings\n+32 470 12 34 56{files}") == NOTE


def test_a_rule_ends_a_gateways_warning():
    assert own_words(f"CAUTION: This email originated from outside.\n{'_' * 32}\n{ASK}") == ASK


def test_inline_and_bottom_answers_stay():
    text = "On 2 Feb 2026, Ana wrote:\n> Lease?\nI'll send it.\n\n> Keys?\n\nOn Friday.\n"
    assert own_words(text) == "I'll send it.\n\nOn Friday."


@pytest.mark.parametrize("line", ["I'll sign on 3 March 2026.", "Please answer what Bo wrote:", "Can you fix this:"])
def test_a_sentence_above_a_quote_stays(line):
    assert own_words(f"{line}\n> It leaks.") == line
    assert own_words(f"{line}\nBo wrote:\n> It leaks.") == line


def test_an_answer_under_a_quoted_original_message_stays():
    assert (
        own_words(f"----- Original Message -----\nFrom: Ana <ana@silva.example>\n\n> {ASK}\n\nWill do.") == "Will do."
    )


def test_a_contact_card_goes_and_a_postscript_stays():
    card = "Head of Lettings | Silva & Co\n+32 470 12 34 56\nwww.silva.example"
    text = f"{NOTE}\n\nKind regards,\nAna Silva\n{card}\n\nP.S. {ASK}\n\n{DISCLAIMER}\n\nPlease report any misuse."
    assert own_words(text) == f"{NOTE}\n\nKind regards,\nAna Silva\n\nP.S. {ASK}"


def test_words_below_a_gateways_warning_stay():
    assert own_words(f"CAUTION: This email originated from outside. Do not click links.\n\n{ASK}") == ASK


@pytest.mark.parametrize(
    "unit",
    ["On ", "-", " ", "\n", "a: b\n", "On 1 2026 1:00 <a:\n", "<a@", "Thanks\n", "-- a ", "1 ", "notice\n", "--\n"],
)
def test_repetitive_input_is_cut(unit, monkeypatch):
    monkeypatch.setattr("adapters.sources.items.MAX_TEXT_CHARS", 2000)
    assert len(own_words(unit * 3000)) < 2010


@given(st.lists(st.sampled_from([NOTE, f"> {ASK}", "", "-- ", "Thanks,", "Bo wrote:", "From: Bo", "P.S. Hi", "___"])))
def test_no_line_is_invented_and_no_quote_survives(lines):
    kept = own_words("\n".join(lines))
    assert set(kept.split("\n")) <= {"", *lines} and ASK not in kept
