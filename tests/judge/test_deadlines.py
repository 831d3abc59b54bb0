from datetime import UTC, datetime

import pytest

from pulse.language.deadlines import marked_due
from pulse.language.foreign_days import in_english
from pulse.language.sentences import Extent

MONDAY = datetime(2026, 3, 2, 9, tzinfo=UTC)


def day(marked):
    """The words in brackets are marked as the deadline."""
    text = marked.replace("[", "").replace("]", "")
    due = marked_due(text, Extent(marked.index("["), marked.index("]") - 1), MONDAY)
    return due and f"{due:%d/%m}"


@pytest.mark.parametrize(
    "text",
    [
        "[by Friday, March 13]",
        "[by Friday], 13 March",
        "[by Friday] (13 March)",
        "[by Thursday 13 March]",
        "[by 13 March], a Friday",
        "[by Friday the 13th]",
    ],
)
def test_a_written_date_beats_its_weekday(text):
    assert day(text) == "13/03"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[two days before March 20]", "18/03"),
        ("two days before [March 20]", "18/03"),
        ("[the day after 9 March]", "10/03"),
        ("[a week from Friday]", "13/03"),
        ("[3 working days before 17 March]", "12/03"),
        ("[a week before the launch on 20 March]", "13/03"),
        ("[by Friday 3/4]", "03/04"),
        ("[a few days before March 20]", None),
        ("[the Friday before 20 March]", None),
        ("[the Friday after next]", None),
        ("[Friday week]", None),
        ("[the second Tuesday of April]", None),
        ("[within 5 days of receipt]", None),
        ("[after Friday]", None),
        ("[EOD Friday]", "06/03"),
        ("[Thursday or Friday]", None),
        ("[2 days after 9999-12-31]", None),
        ("[99999999999 working days before Friday]", None),
    ],
)
def test_a_date_that_must_be_counted_is_right_or_absent(text, expected):
    assert day(text) == expected


@pytest.mark.parametrize(
    ("language", "phrase", "expected"),
    [
        ("fr", "pour vendredi", "06/03"),
        ("fr", "d'ici demain 10h", "03/03"),
        ("fr", "avant la fin du mois", "31/03"),
        ("fr", "le vendredi 13 mars", "13/03"),
        ("fr", "pour le 3/4", "03/04"),
        ("fr", "deux jours avant le 16", "14/03"),
        ("fr", "la veille du 16", None),
        ("nl", "tegen donderdagavond", "05/03"),
        ("nl", "vanavond tussen 5 en 7", "02/03"),
        ("nl", "eind volgende week", "13/03"),
        ("nl", "binnen drie werkdagen", "05/03"),
        ("nl", "na het weekend", None),
        ("de", "bis zum 20.", "20/03"),
        ("de", "bis 13.3.", "13/03"),
        ("de", "Freitag in einer Woche", "13/03"),
        ("fr", "le dernier vendredi de mars", None),
        ("nl", "morgen 9.10", "03/03"),
        ("de", "übermorgen", "04/03"),
        ("de", "heute Morgen", "02/03"),
        ("de", "übernächste Woche", None),
        ("es", "mañana por la mañana", "03/03"),
        ("es", "pasado mañana", "04/03"),
        ("es", "el viernes por la mañana", "06/03"),
        ("es", "antes del 10 de marzo", "10/03"),
        ("es", "antes de abrir", None),
    ],
)
def test_the_other_languages_follow_the_same_rules(language, phrase, expected):
    assert day(f"[{in_english(phrase, language)}]") == expected
