"""Words a wait's title. Its *deed* is what the other person is to do, as a to-do: "Send the guest list"."""

import re
from collections.abc import Sequence
from typing import Literal

from canon.text import slug_words
from pulse.language.names import first_name, short_name
from pulse.language.phrasing import capitalised, listed
from pulse.language.privacy import HIDDEN

LanguageCode = Literal["en", "fr", "nl", "de", "es"]

_COMMON_WORDS: dict[LanguageCode, str] = {
    "en": """the you your their and about with for can could would please pls what when which how this that it i ll
        to send get give call answer check confirm review pay sign book bring let know do any are""",
    "fr": """le la les des du de un une et pour avec tu vous je te me peux pouvez pourrais est ce que quel quelle
        quand merci stp svp au mon ma mes ton ta tes envoyer envoie repondre""",
    "nl": """de het een en voor met je jij u ik me mij kun kan kunt wil wat wanneer hoe van niet even graag naar mijn
        sturen stuur antwoorden""",
    "de": """der die das den dem ein eine einen und fur mit du sie ich mir dir kannst konnen konntest bitte bis wann
        wie ist nicht zum mein meine meinen schicken schicke antworten""",
    "es": """el la los las del de un una y para con por te me puedes podrias puede que cuando cual favor gracias mi mis
        enviar envio mandar responder sobre""",
}
_NOBODY = "Someone"
_THE_LINK = {"en": "the link", "fr": "le lien", "nl": "de link", "de": "den Link", "es": "el enlace"}
_VERB_WORDS = 4
"""As in "have a look at"."""
# Whom a thing is handed to goes without saying, while "call you" and "let you know" need their "you".
_HANDED_TO = (
    r"(?i)^((?:send|e-?mail|mail|forward|fax|give|bring|text|resend|provide|pay|lend|answer) )(?:{}) (?:with )?(?=\S)"
)
_OWNERS_WORDS: dict[LanguageCode, dict[str, str]] = {
    "en": {"me": "you", "my": "your"},
    "fr": {"mon": "ton", "ma": "ta", "mes": "tes"},
    "nl": {"mijn": "je", "mij": "je", "me": "je"},
    "de": {"mich": "dich"} | {f"mein{ending}": f"dein{ending}" for ending in ("", "e", "en", "em", "er", "es")},
    "es": {"mi": "tu", "mis": "tus"},
}
"""How the owner speaks of themselves, and how Pulse says that to them."""
_RECEIVERS: dict[LanguageCode, str] = {
    "fr": r"(?i)^(?:[mt]['’]|(?:[mt]e|[nv]ous) )|-(?:moi|nous)\b",
    "nl": r"(?i)^(?:me|mij|ons) |(?<=^stuur) (?:me|mij|ons)\b",
    "de": r"(?i)\b(?:mir|dir) ",
    "es": r"(?i)^(?:me|te|nos) |(?<=[aei]r)(?:me|te|nos)\b",
}


def language_of(text: str) -> LanguageCode | None:
    """Tell a text's language by its commonest words. None if they point to no single one."""
    words = set(slug_words(text))
    counts = {code: len(words.intersection(common.split())) for code, common in _COMMON_WORDS.items()}
    best = [code for code, count in counts.items() if count == max(counts.values())]
    return best[0] if len(best) == 1 else None


def plain_deed(title: str, people: Sequence[str], owner: str, language: LanguageCode | None, *, by_owner: bool) -> str:
    """Return a judge's title as a deed, without who does it and who gets it, and with the owner as "you"."""
    deed = deed_of(title, people)
    if language in _RECEIVERS:
        deed = re.sub(_RECEIVERS[language], "", deed)
    else:
        names = [form for name in (*people, owner) if name.strip() for form in (name, first_name(name))]
        deed = re.sub(_HANDED_TO.format("|".join(["you", "me", "us", *map(re.escape, names)])), r"\1", deed)
    if by_owner and language:
        swaps = _OWNERS_WORDS[language]
        deed = re.sub(r"\b\w[a-z]+\b", lambda word: swaps.get(word[0].lower(), word[0]), deed)
    return capitalised(deed)


def with_link_named(deed: str, said: str, language: LanguageCode | None) -> str:
    """Say "the link" where a deed's whole object was one, which is never stored."""
    is_only_a_verb = HIDDEN in deed.split() and len(deed.split()) <= _VERB_WORDS + 1
    if not is_only_a_verb or not re.search(r"(?i)https?://|\bwww\.", said):
        return deed
    return capitalised(deed.replace(HIDDEN, _THE_LINK[language or "en"], 1))


def without_preposition(topic: str) -> str:
    """Return an English topic as it reads after "about"."""
    return re.sub(r"^(?:about|on|at|in|for|with|regarding) (?=\S)", "", topic)


def wait_title(people: Sequence[str], deed: str, language: LanguageCode | None) -> str:
    """Say who owes what. Only English makes a clause of it: elsewhere the verb may stand anywhere, in any form."""
    names = list(dict.fromkeys(short_name(person) or person for person in people)) or [_NOBODY]
    if language == "en" and (action := as_infinitive(deed)):
        return f"{listed(names)} to {action}"
    without_colon = re.sub(r"^(\w+) ?: (.+)", r"\1 (\2)", deed)  # A second one would read badly.
    return f"{', '.join(names)}: {without_colon}"


def as_infinitive(deed: str) -> str | None:
    """Return an English deed as it reads after "to". None if it plainly begins with no bare verb."""
    verb = deed.partition(" ")[0]
    is_no_verb = re.search(r"[aeiouy].*ing$|[^e]ed$|^(?:the|an?|your|my|their|this|that)$", verb.lower())
    if is_no_verb or not re.fullmatch(r"[A-Za-z][a-z-]+", verb):
        return None
    return deed[:1].lower() + deed[1:]


def deed_of(title: str, people: Sequence[str]) -> str:
    """Return a wait's title without those who owe it. One that does not begin with them is a deed already."""
    forms = [form for person in people for form in (person, short_name(person)) if form] or [_NOBODY]
    name = f"(?:{'|'.join(map(re.escape, forms))})"
    opening = re.match(rf"{name}(?:(?:, | and ){name})*(?: (?:is to|to|will) | ?: )(?=\S)", title)
    return capitalised(title[opening.end() :]) if opening else title
