import pytest

from pulse.judge.embedded.reader import Language, StockVerb
from pulse.judge.embedded.titles import MAX_TITLE_CHARS, Wording, corrected, word_title


def title(language="EN", stock_verb="DO", **pieces):
    return word_title(
        Wording(language=Language[language], stock_verb=StockVerb[stock_verb], **{"person": "Ana Silva", **pieces})
    )


@pytest.mark.parametrize(
    ("pieces", "expected"),
    [
        ({"before": "send me", "thing": "the signed lease"}, "Send Ana the signed lease"),
        ({"before": "approve", "thing": "my expense claim"}, "Approve Ana's expense claim"),
        ({"before": "bring", "thing": "your tent", "by_owner": True}, "Bring Ana's tent"),
        ({"before": "send you", "thing": "my notes", "owner_owes": False}, "Send you their notes"),
        ({"before": "send me", "thing": "the quote", "by_owner": True, "owner_owes": False}, "Send you the quote"),
        ({"stock_verb": "SEND", "thing": "the logo as svg"}, "Send Ana the logo as svg"),
        ({"stock_verb": "CALL", "before": "call me", "thing": "the audit"}, "Call Ana about the audit"),
        ({"stock_verb": "ANSWER", "subject": "Rent increase"}, "Answer Ana about Rent increase"),
        ({"stock_verb": "ANSWER", "thing": "the audit", "person": ""}, "Reply about the audit"),
        ({"before": "review", "thing": "the draft", "topic": "Ghent lease"}, "Review the draft (Ghent lease)"),
        ({"before": "review", "thing": "the lease", "topic": "Lease"}, "Review the lease"),
        ({"language": "FR", "stock_verb": "SEND", "thing": "le bail"}, "Envoyer le bail à Ana"),
        ({"language": "NL", "thing": "de zaal", "after": "vastleggen"}, "De zaal vastleggen"),
        ({"language": "DE", "stock_verb": "ANSWER", "subject": "Miete"}, "Ana antworten: Miete"),
        ({"language": "ES", "before": "enviarme", "thing": "el contrato"}, "Enviar el contrato"),
        ({"stock_verb": "ANSWER", "thing": "the file I sent"}, "Answer Ana about the file they sent"),
        ({"before": "sort out"}, ""),
    ],
)
def test_a_title_is_worded_from_its_pieces(pieces, expected):
    assert title(**pieces) == expected


def test_a_long_title_is_cut_between_words():
    worded = title(before="review", thing="the very long list " * 10, topic="Ghent lease")
    assert (
        len(worded) <= MAX_TITLE_CHARS
        and worded.endswith("…")
        and set(worded[:-1].split()) == {"Review", "the", "very", "long", "list"}
    )


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("20 chairs", "35 chairs", "Order 35 chairs and the tent"),
        ("20 chairs and", "", "Order the tent"),
        ("and the tent", "", "Order 20 chairs"),
        ("20 chairs", "", "Order the tent"),
        ("the tent", "", "Order 20 chairs"),
    ],
)
def test_a_title_is_corrected_or_loses_a_part(old, new, expected):
    assert corrected("Order 20 chairs and the tent", old, new) == expected
