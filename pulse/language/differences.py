"""Finds what vectors hardly see: that two sentences on one topic differ in a negation, a number, a name or a day.

These are small closed classes of words, in English, Dutch, German, French and Spanish.
"""

import re

from canon.text import fold
from pulse.language.english import word_set
from pulse.language.foreign_days import months_and_weekdays
from pulse.language.tokens import split_words

NEGATION = re.compile(
    r"\b(?:not|no|never|cannot|none|nothing|nobody|neither|without|dont|niet|nooit|geen|niets|zonder|nicht|nie|niemals"
    r"|nichts|kein(?:e[mnrs]?)?|ohne|pas|jamais|aucune?|rien|sans|nunca|jamas|ningun[oa]?|nada|tampoco|sin)\b|n['’]t\b",
    re.IGNORECASE,
)
_NUMBER_WORDS = """
    two twee zwei deux dos twice, three drie drei trois tres, four vier quatre cuatro, five vijf funf cinq cinco,
    six zes sechs seis, seven zeven sieben sept siete, eight acht huit ocho, nine negen neun neuf nueve,
    ten tien zehn dix diez, eleven elf onze, twelve twaalf zwolf douze doce"""
_NUMBERS = {word: str(n) for n, words in enumerate(_NUMBER_WORDS.split(","), 2) for word in words.split()} | {
    word: number
    for number, words in {
        "15": "fifteen vijftien funfzehn quinze quince",
        "20": "twenty twintig zwanzig vingt veinte",
        "30": "thirty dertig dreissig trente treinta",
        "40": "forty veertig vierzig quarante cuarenta",
        "50": "fifty vijftig funfzig cinquante cincuenta",
        "100": "hundred honderd hundert cien",
        "1000": "thousand duizend tausend mille mil",
    }.items()
    for word in words.split()
}
_GERMAN = word_set("""
    der das ist und nicht ein eine einen einem einer wird sich mit fur auf den dem ich zu wer wenn im vom zum zur beim
    sind kann machen lassen nach aus bei durch gegen ohne oder aber auch nur sehr mehr besser kein keine keinen weil
""")
_GERMAN_SPELLING = re.compile(r"\b[Dd]ie [A-ZÄÖÜ]|\b[a-z]*(?:[äß]|(?<![aeiou])ö|(?<![aeioug])ü)")
"""Dutch has "die" too, but seldom before a capital. A name may have an umlaut in any language."""
_BEFORE_A_GERMAN_NAME = word_set("mit von bei an nach in aus fur herr herrn frau")
_ADDRESS = re.compile(r"\w+://\S+|\S+@\w\S+")


def is_negated(sentence: str) -> bool:
    return bool(NEGATION.search(fold(sentence)))


def numbers(text: str) -> set[str]:
    """Return a text's numbers in digits. "One" is left out, since four of the languages have it for "a"."""
    words = split_words(fold(text))
    digits = re.findall(r"\d+(?:[.,:]\d+)*", text)
    spelled = {_NUMBERS[word] for word in words if word in _NUMBERS}
    return spelled | {re.sub(r"^0+(?=\d)|[:.,]00$", "", number).replace(",", ".") for number in digits}


def days(text: str) -> set[str]:
    """Return the months and weekdays that a text names, in English."""
    words = {fold(word) for word in split_words(text) if word not in ("may", "march")}
    words |= {word.removesuffix("s") for word in words}
    english = months_and_weekdays()
    return {english[word] for word in words & english.keys()}


def names(sentence: str) -> set[str]:
    """Return the words with a capital that neither the sentence's beginning nor German spelling explains."""
    words = split_words(re.sub(r"(?<=[:“\"(]) ?\w+", "", sentence))
    folded = [fold(word) for word in words]
    is_german = not _GERMAN.isdisjoint(folded) or bool(_GERMAN_SPELLING.search(sentence))
    return {
        folded[place]
        for place, word in enumerate(words)
        if place and word[0].isupper() and word != "I" and not days(word)
        if not is_german or folded[place - 1] in _BEFORE_A_GERMAN_NAME
    }


def adds_particulars(sentence: str, other: str) -> bool:
    """Tell whether a sentence has a number, day, name or address that another text lacks."""
    return not (
        numbers(sentence) <= numbers(other)
        and days(sentence) <= days(other)
        and names(sentence) <= set(split_words(fold(other)))
        and all(address.rstrip(".,)") in other for address in _ADDRESS.findall(sentence))
    )


def swaps_a_word(sentence: str, other: str) -> bool:
    """Tell whether two sentences are the same but for a word, or for the places of two.

    Someone who says a thing again changes more than that. So the word is what sets them apart: "Ana pays", "Bo pays".
    """
    words, others = split_words(fold(sentence)), split_words(fold(other))
    if len(words) != len(others):
        return False
    swapped = [(word, another) for word, another in zip(words, others, strict=True) if word != another]
    if len(swapped) == 1:
        return _NUMBERS.get(swapped[0][0], swapped[0][0]) != _NUMBERS.get(swapped[0][1], swapped[0][1])
    return len(swapped) == 2 and swapped[0] == swapped[1][::-1]
