"""Tells mail that was sent to many, or by a machine, from mail that a person wrote to the owner."""

import re

from adapters.sources.mail.absence import is_absence_reply
from adapters.sources.mail.aliases import Forwarding
from adapters.sources.mail.headers import Headers
from adapters.sources.mail.invitations import has_calendar_class
from adapters.sources.mail.quotes import unquoted_lines
from adapters.sources.mail.robots import is_robot

_BODY_CHARS = 200_000
_FOOTER_CHARS = 3000

_BULK_HEADER = re.compile(
    r"list-(?:id|unsubscribe|post|help)|mailing-list|x-mailing-list|x-list-unsubscribe|x-unsubscribe.*|"
    r"x-.{0,30}campaign.*|x-mc-user|x-mailchimp.*|x-mailingid|x-marketoid|x-sfmc-stack|x-csa-complaints|x-rpcampaign|"
    r"x-simplelogin-original-list-(?:id|unsubscribe)"
)
# These providers put a Feedback-ID on everything that their users write.
_PERSONAL_FEEDBACK_ID = re.compile(r"fastmail|proton|purelymail|anonaddy|:user:", re.IGNORECASE)
_BULK_RETURN_PATH = re.compile(
    r"^<?(?:owner-|[^@]{1,100}-(?:bounces?|request)[@+]|[^@]{0,60}\b(?:newsletters?|mailings?)\b)", re.IGNORECASE
)
_LEAVE = r"(?:unsubscribe|opt[ -]out|be removed|remove yourself|stop receiving|cancel your (?:\w+ )?subscription)"
_FOOTER = re.compile(
    r"(?:^|[|·•:.!\[] ?)(?:unsubscribe|abmelden|abbestellen|se désabonner|se désinscrire|uitschrijven|afmelden|"
    r"darse de baja)(?: here| now)?(?: ?[|·•:<(\[\]]| https?:|\.?$)|"
    rf"(?:^|[.!?:*-] ?)to {_LEAVE}\b[^?]{{0,120}}?(?:click|visit|go to|send|e-?mail|reply|follow|use|https?:|www\.)|"
    rf"\b(?:click|here|link|below|reply)\b[^.?]{{0,30}} to {_LEAVE}\b|"
    rf"\b(?:if you (?:\w+ ){{0,2}}(?:wish|want|like|prefer) to|you (?:can|may)) {_LEAVE}\b"
    r"[^?]{0,60}?(?:any time|here|click|https?:|(?:this|our|these|future) (?:\w+ )?(?:newsletter|list|e?-?mail))|"
    r"\bif you(?:'d| would| do)? (?:no longer|not|don't|rather not|prefer not)(?: \w+){0,2} receiv\w+ "
    r"(?:\S+ ){0,5}(?:e-?mails?|mailings?|newsletters?|messages|offers|updates)|"
    r"\byou(?: are|'re| have)? receiv(?:ed|ing) this (?:[\w-]+ ){0,3}because you (?:\w+ ){0,2}"
    r"(?:subscri|signed|regist|opted|requested|member)|"
    r"(?:https?://|www\.)\S{1,200}[/=?.]unsub|"
    r"\bto (?:change|update|manage) your (?:mailing list|subscription|newsletter|e-?mail) (?:options|preferences)\b|"
    r"\byou are (?:currently )?subscribed (?:as|to)\b|"
    r"\b(?:manage|update|change) (?:your )?(?:e-?mail |subscription )(?:preferences|settings)(?: here| ?[|<(:]|$)",
    re.MULTILINE,
)


def is_automatic(headers: Headers) -> bool:
    """Whether a program sent it in someone's name, which may be the owner's."""
    submitted = headers.first("auto-submitted").partition(";")[0].strip().lower()
    return submitted not in ("", "no") or is_absence_reply(headers) or has_calendar_class(headers)


def has_bulk_headers(headers: Headers, sender_address: str, forwarding: Forwarding | None) -> bool:
    """Mail that an alias service passed on is judged by what shows of the mail that the service got."""
    names = set(headers.names())
    return_path = headers.first("return-path")
    if forwarding:
        names -= forwarding.own_headers
        sender_address, return_path = forwarding.origin or sender_address, forwarding.return_path
    return bool(
        is_automatic(headers)
        or headers.first("precedence").lower() in ("bulk", "list", "junk")
        or any(map(_BULK_HEADER.fullmatch, names))
        or ("feedback-id" in names and not _PERSONAL_FEEDBACK_ID.search(headers.first("feedback-id")))
        or is_robot(sender_address)
        or _BULK_RETURN_PATH.search(return_path)
    )


def has_unsubscribe_footer(text: str) -> bool:
    """Whether the body ends by telling how to leave a list. A footer that is quoted or forwarded does not count."""
    ending = "\n".join(" ".join(line.split()) for line in unquoted_lines(text[:_BODY_CHARS]) if line.strip())
    ending = ending[-_FOOTER_CHARS:].lower().replace("’", "'")
    # Once by line, for a link that stands alone, and once unwrapped, for a sentence.
    return bool(_FOOTER.search(ending) or _FOOTER.search(ending.replace("\n", " ")))
