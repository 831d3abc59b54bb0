"""Cuts text into words, and compares short texts by the words that carry their meaning."""

import re
import unicodedata

from canon.text import slug

_STEM_CHARS = 6
_WORD = re.compile(r"[\u3400-\u9fff]|[^\W_\u3400-\u9fff]+")
_FILLER = frozenset(
    """a about again all also an and any are as at back be before by can could do for from get has have her here him his
    i if in into is it its just me my new now of off on one onto or our out over please s so some that the their them
    then there these they this those through to too up us was we when will with would you your""".split()  # noqa: SIM905
)


def plain_words(text: str) -> list[str]:
    """In order, in lower case, without accents, possessives or filler."""
    return [word for word in slug(re.sub(r"['’]s\b", "", text), 100_000).split("-") if word and word not in _FILLER]


def stem(word: str) -> str:
    """Rough, but the same for "invoices", "invoiced" and "invoice"."""
    cut = re.sub(r"(?<=...)(?:ies|ied|ing|ed|es|(?<!s)s|e|y)$", "", word) if len(word) > 3 else word
    return re.sub(r"([b-df-hj-np-tv-z])\1$", r"\1", cut)


def stems(text: str) -> set[str]:
    return {stem(word) for word in plain_words(text)}


def overlap_ratio(some: set[str], others: set[str]) -> float:
    """How much of the smaller set is in the larger."""
    return len(some & others) / min(len(some), len(others)) if some and others else 0


def is_unspaced(word: str) -> bool:
    """It is in a script that has no spaces between words, or joins endings to them as Korean does."""
    return any("\u0e00" <= char < "\u1e00" or char >= "\u2e80" for char in word)


def fragments(whole: set[str]) -> set[str]:
    """The same words, with those of scripts that have no spaces cut into pairs of characters."""
    unspaced = {word for word in whole if is_unspaced(word)}
    return (whole - unspaced) | {word[n : n + 2] for word in unspaced for n in range(max(len(word) - 1, 1))}


def fold(text: str) -> str:
    """Lower case without accents, since people drop both."""
    if text.isascii():
        return text.lower()
    letters = "".join(char for char in unicodedata.normalize("NFKD", text) if not unicodedata.combining(char))
    return unicodedata.normalize("NFC", letters).casefold()


def words(text: str) -> set[str]:
    """Whole words in any script, without case or accents."""
    return fragments(set(_WORD.findall(fold(re.sub(r"['’]s\b", "", text)))))


def word_keys(text: str) -> dict[str, bool]:
    """The beginnings of a text's words, which stand for their other forms, and whether each is *telling*.

    Small words are mostly grammar, in every language. A Han character is a word, and other scripts without spaces are
    cut into pairs of letters.
    """
    found: dict[str, bool] = {}
    for word in _WORD.findall(re.sub(r"['’]s\b", "", text)):
        is_telling = len(word) > 3 or not word.isalpha() or (word.isupper() and len(word) > 1) or is_unspaced(word)
        for piece in sorted(fragments({fold(word)})):
            key = piece.removesuffix("s")[:_STEM_CHARS] if piece.isalpha() and len(piece) > 3 else piece
            found[key] = found.get(key, False) or is_telling
    return found


def telling_keys(text: str) -> set[str]:
    return {key for key, is_telling in word_keys(text).items() if is_telling}


def same_name(one: str | None, other: str | None) -> bool:
    """ "Ana Silva" is also "Silva, Ana" and "Ana", but not "Ana Costa"."""
    names, others = (slug(name or "", 200).split("-") for name in (one, other))
    return names != [""] and (set(names) == set(others) or (names[0] == others[0] and 1 in (len(names), len(others))))


def subject_keys(text: str, *people: str | None) -> set[str]:
    """What a text speaks of, besides the people concerned. Small words count only if there are no others."""
    names = word_keys(" ".join(filter(None, people))).keys()
    return telling_keys(text) - names or word_keys(text).keys() - names


def shared_ratio(one: str, other: str, *people: str | None) -> float:
    """How many of the first's things the other has too, from 0 to 1."""
    wanted = subject_keys(one, *people)
    return len(wanted & word_keys(other).keys()) / len(wanted) if wanted else 0


def says_no_more(new: str, known: str, *people: str | None) -> bool:
    """Every word of the new title is in the known one. "The expense report" says more than "the report"."""
    names = words(" ".join(filter(None, people)))
    said, had = words(new) - names, words(known) - names
    return said == had or (said < had and len(said) > 1)


def is_alike(one: str, other: str, *people: str | None) -> bool:
    """Either says no more than the other."""
    return says_no_more(one, other, *people) or says_no_more(other, one, *people)
