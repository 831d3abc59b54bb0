import pytest

from adapters.sources.mail.own_words import own_words

QUOTED = "Please order more gravel."
FIELDS = "To: Sam Rivera/Ghent/Acme@Acme\ncc:\nSubject: Gravel"
MANY = "Bo Lind/Ghent/Acme@Acme,\n" * 80
HEADINGS = {
    "name above a time": f"Ana Silva\n03/02/2026 09:15 AM\n{FIELDS}",
    "indented and spaced": f"\tAna Silva\n\t\n\t03/02/2026 09:15:07 AM CST\n\t\nSent by: Bo Lind\n{FIELDS}",
    "address on a date": f'"Ana Silva" <ana@silva.example> on 03/02/2026 09:15:07 AM\n{FIELDS}',
    "respond to": f"ana@silva.example on 03/02/2026 09:15:07 AM\nPlease respond to ana@silva.example\n\n{FIELDS}",
    "wrapped in the time": f'"Silva, Ana" <ana@silva.example>@ACME on 03/02/2026\n09:15:07 AM\n{FIELDS}',
    "wrapped before the time": f'"Silva, Ana" <ana@silva.example>@ACME on\n03/02/2026 09:15:07 AM\n{FIELDS}',
    "wrapped in the name": f'"Silva, Ana"\n<ana@silva.example> on 03/02/2026 09:15:07 AM\n{FIELDS}',
    "letterhead": f"\tAcme Gardens Ltd.  From:  Ana Silva      03/02/2026 09:15 AM\n\n{FIELDS}",
    "spaced fields": "ana@silva.example on 03/02/2026 09:15 AM\n\n To:   Sam/Acme\n\n cc:\n\n Subject: Gravel",
    "many addressees": f"Ana Silva\n03/02/2026 09:15 AM\nTo: {MANY}cc:\nSubject: Gravel",
    "one line": f"\tAna Silva/Acme 03/02/2026 09:15 AM \t   To: {' '.join(MANY.split())}  cc:   Subject: Gravel",
    "no author": FIELDS,
    "no colons": "Ana Silva/Ghent/Acme\n03/02/2026 09:15 AM\n\nTo\nSam Rivera/Acme@Acme\ncc\n\nSubject\nGravel",
    "side by side": (
        '            "Ana Silva"\n'
        "            <ana@silva.exa        To:     sam@rivera.example\n"
        "            mple>                 cc:\n"
        "                                  Subject:     Gravel\n"
        "            03/02/2026 09:15 AM"
    ),
    "side by side, short name": (
        "            Ana Silva\n"
        "                                  To:     sam@rivera.example\n"
        "            03/02/2026            cc:\n"
        "            09:15 AM              Subject:     Gravel"
    ),
    "forward": "----- Forwarded by Ana Silva/Acme on 03/02/2026 09:15 AM -----",
    "forward, wrapped": f"{'-' * 22} Forwarded by Ana Silva/Ghent/Acme on 03/02/2026 09:15\nAM {'-' * 27}",
    "forward, wrapped early": f"{'-' * 22} Forwarded by Ana Maria da Silva/Ghent/Acme on\n03/02/2026 09:15 AM ------",
    "web client": "-----Ana Silva/Acme wrote: -----\n\nTo: Sam Rivera/Acme",
    "German": "Ana Silva\n02.03.2026 09:15\n\nAn: Sam Rivera/Acme@Acme\nKopie:\nThema: Kies",
    "German forward": "----- Weitergeleitet von Ana Silva/Acme am 02.03.2026 09:15 -----",
    "French": "ana@silva.example le 02/03/2026 09:15:07\n\nPour : Sam Rivera/Acme@Acme\ncc :\nObjet : Gravier",
    "Dutch": "Ana Silva\n02-03-2026 09:15\nAan: Sam Rivera/Acme@Acme\nCc:\nOnderwerp: Grind",
    "Spanish": "Ana Silva\n02/03/2026 09:15\nEnviado por: Bo Lind\nPara: Sam Rivera/Acme@Acme\ncc:\nAsunto: Grava",
}


@pytest.mark.parametrize("layout", HEADINGS)
@pytest.mark.parametrize("words", ["Can you take this one?", "Done.\n\nThanks,\nSam", "i will ring the quarry"])
def test_the_quotation_goes_and_the_words_above_it_stay(layout, words):
    assert own_words(f"{words}\n\n\n{HEADINGS[layout]}\n\n{QUOTED}\n") == words


@pytest.mark.parametrize("layout", ["address on a date", "one line", "side by side", "forward, wrapped"])
@pytest.mark.parametrize("words", ["Thanks,\nSam", "I can do Monday\nor else the day after", "    Can you ring Bo?"])
def test_words_that_touch_the_heading_stay(layout, words):
    assert own_words(f"Hi,\n{words}\n{HEADINGS[layout]}\n\n{QUOTED}") == f"Hi,\n{words}"


@pytest.mark.parametrize("words", ["Thanks,\nSam", "Thanks,\n\nSam\n", "Hi,\n\nsend it to bo@lind.example", "Agreed."])
def test_words_above_a_time_without_an_author_stay(words):
    assert own_words(f"{words}\n03/02/2026 09:15 AM\n{FIELDS}\n\n{QUOTED}") == words.strip()


def test_only_one_line_above_the_time_is_the_author():
    text = f"I can do Monday\nor else the day after\nAna Silva@ACME\n03/02/2026 09:15 AM\n{FIELDS}\n\n{QUOTED}"
    assert own_words(text) == "I can do Monday\nor else the day after"


def test_a_quotation_with_nothing_above_it_leaves_nothing():
    assert own_words(f"{HEADINGS['name above a time']}\n\n{QUOTED}") == ""


@pytest.mark.parametrize(
    "details",
    [
        "When: 03/05/2026 10:00 AM\nTo: the garden team\nSubject: Gravel",
        "When: 03/05/2026 10:00 AM\nTo: bo@lind.example\ncc: cy@lind.example\nSubject: Gravel",
        "We meet on 03/05/2026 10:00 AM\nWhere: the shed\nSubject: Gravel",
        "Site Visit\n03/05/2026 10:00 AM\nTo: Everyone\nSubject: Gravel",
        "Pick-up 03/05/2026 10:00 AM\nTo: the quarry\n\nBring boots.\n\ncc: Bo\nSubject: Gravel",
        "Flight 12      To: Lisbon\nSubject: to change",
        "Address it like this:\n\nTo: bo@lind.example\ncc: cy@lind.example\nSubject: Gravel",
        "---- Forwarded by mistake, ignore the first one",
    ],
)
def test_details_of_a_meeting_or_an_errand_are_no_quotation(details):
    text = f"Hi Sam,\n\n{details}\n\n{QUOTED}"
    assert own_words(text) == text


def test_the_senders_own_memo_stays():
    assert own_words(f"{FIELDS}\n\n{QUOTED}").endswith(QUOTED)


@pytest.mark.parametrize(
    "unit", ["To:\n", "To:\ncc:\n", "To:  Subject:\n", "a  To: ", "1/1/26 1:00\nTo: a\nSubject:\n"]
)
def test_words_above_repeated_headings_stay(unit):
    assert own_words(f"Please sign the lease today.\n\n\n{unit * 500}").startswith("Please sign the lease today.")
