"""Reads the person out of a name such as "Ana Silva via Docusign", and tells how far the address bears that out."""

import re
from dataclasses import replace

from adapters.sources.items import Person, Relay, Standing
from adapters.sources.people import plain_name

_MAX_CHARS = 160
_VIA = r"via|über|ueber|a través de|vía|por medio de|mediante|par le biais de|par l['’]intermédiaire de"
_ON_BEHALF = r"on behalf of|au nom de|de la part de|pour le compte de|namens|im auftrag von|im namen von|en nombre de"
_SERVICE = r"(?P<service>[^()\[\]]{2,60})"
_BRACKETED_VIA = re.compile(rf"(?P<name>.+?) ?[(\[](?:{_VIA}) {_SERVICE}[)\]]", re.IGNORECASE)
_PLAIN_VIA = re.compile(rf"(?P<name>.+?),? (?:- )?(?P<word>{_VIA}) {_SERVICE}", re.IGNORECASE)
_BRACKETED = re.compile(rf"(?P<name>.+?) ?[(\[]{_SERVICE}[)\]]")
_BEHALF = re.compile(rf"(?:{_SERVICE} )?\(?(?:{_ON_BEHALF}) (?P<name>.+?)\)?", re.IGNORECASE)
_WORD = re.compile(r"[^\W\d_]+")

_DROPBOX = ("dropbox.com", "dropboxmail.com", "hellosign.com", "dropboxsign.com")
_ADOBE = ("adobe.com", "adobesign.com", "echosign.com")
_MICROSOFT = ("sharepointonline.com", "onedrive.com")
_SERVICES = {
    "docusign": ("docusign.net", "docusign.com"),
    "google": ("google.com",),
    "dropbox": _DROPBOX,
    "hellosign": _DROPBOX,
    "adobe": _ADOBE,
    "acrobat": _ADOBE,
    "echosign": _ADOBE,
    "sharepoint": _MICROSOFT,
    "onedrive": _MICROSOFT,
    "pandadoc": ("pandadoc.com", "pandadoc.net"),
    "signnow": ("signnow.com",),
    "yousign": ("yousign.com", "yousign.app"),
    "box": ("box.com",),
    "figma": ("figma.com",),
    "notion": ("notion.so", "notion.com"),
}
"""Services for signing and sharing, by a word of their name. Trackers and social networks write too much to be here."""
_FOR_SIGNING = {"docusign", "hellosign", "dropbox", "adobe", "acrobat", "echosign", "pandadoc", "signnow", "yousign"}
_PRODUCT_WORDS = {"sign", "esignature", "system", "team", "na", "eu", "au", "ca"}
"""What else such a service's own display name holds, as in "DocuSign NA3 System"."""
_OPEN_TO_ANYONE = re.compile(
    r"gmail|googlemail|outlook|hotmail|live|msn|yahoo|ymail|aol|icloud|me|proton(?:mail)?|pm|gmx|web|e?mail|zoho|"
    r"yandex|fastmail|tuta(?:nota)?|orange|free|laposte"
)
_SECOND_LEVELS = ("co", "com", "org", "net", "ac", "gov")
_DESK = re.compile(
    r"support|help(?:desk)?|info|contact|hello|office|admin|sales|billing|invoices?|account(?:s|ing)|finance|orders?|"
    r"returns|refunds|claims|bookings?|reservations|reception|legal|hr|(?:customer[._-]?)?(?:service|care)s?|"
    r"k(?:lanten|unden)(?:service|dienst)|kontakt|contacto|soporte"
)
_TELLING_CHARS = 3
_FOOTER = re.compile(
    r"^[ \t]*(?:powered by |do not share this e-?mail|google (?:llc|ireland)|you have received this e-?mail because|"
    r"ne partagez pas cet|deel deze e-?mail niet|teilen sie diese e-?mail nicht|no comparta este)",
    re.IGNORECASE | re.MULTILINE,
)
_BUTTON = re.compile(r"(?:[A-Z ]{1,40})?<?https?://\S+")


def behind_relay(person: Person, written: str, origin: str = "", *, is_forged: bool = False) -> Person:
    """Return the person whom a service's display name names, or else the person as they are.

    `origin` is the address that replies go to. `is_forged` says that the owner's server found From to be false.
    """
    name, service = _name_and_service(" ".join(written[:_MAX_CHARS].split()).strip('" '), person.handle)
    name = plain_name(name.strip("'\"‘’“” "))
    if not _WORD.search(name) or not (person.handle or _domains_of(service)):
        is_service = not is_forged and _is_signing_service(written[:_MAX_CHARS], person.handle)
        return replace(person, is_signing_service=True) if is_service else person
    if is_own_address(name, person.handle):
        return replace(person, name=name)
    if origin == person.handle or _is_services_own(origin, person.handle, service):
        origin = ""
    standing = "doubtful" if is_forged else _standing(service, person.handle, origin)
    # Without a handle, the name alone would give a say in what is theirs.
    return Person(name, person.handle or f"via:{service.casefold()}", Relay(service, origin, standing))


def is_own_address(name: str, address: str) -> bool:
    """Whether an address is made from someone's name, as ana@ and asilva@ are, and billing@ is not."""
    mailbox, _, domain = address.partition("@")
    words = [word for word in _WORD.findall(name.casefold()) if len(word) >= _TELLING_CHARS]
    pieces = _WORD.findall(mailbox)
    return bool(domain) and any(
        word in (piece, piece[1:]) or piece == "".join(words) for word in words for piece in pieces
    )


def _name_and_service(written: str, address: str) -> tuple[str, str]:
    """Split a display name. Both parts are empty if it names no service."""
    if found := _BRACKETED_VIA.fullmatch(written):
        return found["name"], found["service"].strip()
    # "Maria Via Lopez" is one name.
    if (found := _PLAIN_VIA.fullmatch(written)) and (found["word"].islower() or _domains_of(found["service"])):
        return found["name"], found["service"].strip()
    # An assistant who writes on someone's behalf is a sender in their own right.
    if found := _BEHALF.fullmatch(written):
        service = (found["service"] or domain_name(address)).strip()
        is_service = _domains_of(service) or (
            _fits(service, domain_name(address)) and not is_own_address(service, address)
        )
        return (found["name"], service) if is_service else ("", "")
    # Any other word in brackets is an employer or a role.
    if (found := _BRACKETED.fullmatch(written)) and _domains_of(found["service"]):
        is_named_product = len(found["service"].split()) > 1 or not address
        if is_named_product or _standing(found["service"], address, "") in ("proven", "known"):
            return found["name"], found["service"].strip()
    return "", ""


def _standing(service: str, address: str, origin: str) -> Standing:
    mailbox, _, domain = address.partition("@")
    label = domain_name(address)
    if domains := _domains_of(service):
        if any(f".{domain}".endswith(f".{own}") for own in domains):
            return "proven"
        return "known" if not address or label in map(domain_name, domains) else "doubtful"
    if _OPEN_TO_ANYONE.fullmatch(label):
        return "doubtful"
    fits = _fits(service, label) or _fits(service, mailbox) or (origin and domain == origin.partition("@")[2])
    return "plausible" if fits else "doubtful"


def _is_signing_service(name: str, address: str) -> bool:
    """Whether a name is only such a service's, at its own domain or in a source that knows no addresses."""
    words = set(_WORD.findall(name.casefold())) - _PRODUCT_WORDS
    return bool(words) and words <= _FOR_SIGNING and (not address or _standing(name, address, "") == "proven")


def _is_services_own(origin: str, address: str, service: str) -> bool:
    """Whether replies go back to the service. A firm's own list has the same domain as its people."""
    if domains := _domains_of(service):
        return domain_name(origin) in map(domain_name, domains)
    return domain_name(origin) == domain_name(address) and _fits(service, domain_name(address))


def _domains_of(service: str) -> tuple[str, ...]:
    return next((_SERVICES[word] for word in _WORD.findall(service.casefold()) if word in _SERVICES), ())


def _fits(service: str, part: str) -> bool:
    """Whether a part of an address spells a service's name, or its first word."""
    words = _WORD.findall(service.casefold())
    return bool(words) and "".join(_WORD.findall(part)) in (words[0], "".join(words))


def domain_name(address: str) -> str:
    """Return the name that its domain was registered under: "acme" of mail.acme.com and of acme.co.uk."""
    *names, ending = address.rpartition("@")[2].split(".")
    if len(names) > 1 and len(ending) == 2 and names[-1] in _SECOND_LEVELS:
        names.pop()
    return names[-1] if names else ""


def without_service_words(text: str, relay: Relay) -> str:
    """Drop a service's footer, its links and its user's address, among which a judge overlooks what the user wrote."""
    footer = _FOOTER.search(text)
    lines = text[: footer.start()].splitlines() if footer and footer.start() else text.splitlines()
    kept = "\n".join(line for line in lines if not _BUTTON.fullmatch(line.strip()))
    if relay.origin:
        kept = re.sub(rf" ?[(<]{re.escape(relay.origin)}[)>]", "", kept, flags=re.IGNORECASE)
    return kept.strip()


def firm_behind(address: str) -> str:
    """Return "Acme" for a desk's address such as support@acme.example. Empty for one that may be a person's."""
    is_desk = _DESK.fullmatch(re.split(r"[@+]", address.casefold())[0])
    return firm_of(address) if is_desk else ""


def firm_of(address: str) -> str:
    """Return "Acme" for any address at acme.example. Empty at a provider that is open to anyone."""
    label = domain_name(address) if "@" in address else ""
    return "" if _OPEN_TO_ANYONE.fullmatch(label) else label.title()
