"""Whether two short titles are about the same thing, in any language. In doubt they are not."""

from pulse.words import telling_keys, word_keys, words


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
