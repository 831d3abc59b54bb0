"""Lays out a *page*, which is all that the reader sees at once.

It holds a *stretch* of a message (a run of its sentences), the subject, the message before, and the titles of open
jobs. A *unit* is what the reader answers about: the subject if there is one, then each sentence, then each job. Facts
that code knows are flags on the tokens. Training lays out its pages here too, so the two cannot drift apart.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum, auto

import numpy as np
from numpy.typing import NDArray

from adapters.sources.contract import Owner
from adapters.sources.items import Message
from pulse.judge.embedded.encoder import Floats, Passage
from pulse.judge.headers import addressee_count, is_forward, is_reply, subject_extent
from pulse.language.names import mentions
from pulse.language.sentences import Extent, split_sentences

MAX_JOBS = 6
_STRETCH_CHARS = 700
_STRETCH_SENTENCES = 16
_PREVIOUS_CHARS = 160
_OPENING_CHARS = 30
_LONG_CHARS = 1500
_STEM_CHARS = 5
_WORD = re.compile(r"\w{3,}|\d+")


class IndexEnum(IntEnum):
    """Counts from 0, so that a member is an index. The weights depend on the order of the members."""

    @staticmethod
    def _generate_next_value_(name: str, start: int, count: int, last_values: list[int]) -> int:
        return count


class Flag(IndexEnum):
    """A fact that the reader is told. The first four also name the kinds of part."""

    # Of a token.
    SUBJECT = auto()
    TEXT = auto()
    PREVIOUS = auto()
    JOB = auto()
    OPENS_SENTENCE = auto()
    OPENS_LINE = auto()
    READERS_NAME = auto()
    WRITERS_NAME = auto()
    OTHERS_NAME = auto()
    BESIDE_READER = auto()
    BESIDE_OTHER = auto()
    SHARED_WORD = auto()
    UNSHARED_WORD = auto()
    # Of the message before.
    SAME_WRITER = auto()
    # Of a job.
    WRITER_OWES = auto()
    WRITER_IS_OWED = auto()
    IN_THREAD = auto()
    JUST_RAISED = auto()
    PROPOSED = auto()
    ONLY_JOB = auto()
    # Of the message.
    MAIL = auto()
    BY_OWNER = auto()
    DIRECT = auto()
    ONE_READER = auto()
    FEW_READERS = auto()
    SEVERAL_READERS = auto()
    MANY_READERS = auto()
    COPIES = auto()
    KNOWN = auto()
    SAME_DOMAIN = auto()
    OTHER_DOMAIN = auto()
    ATTACHMENT = auto()
    REPLY = auto()
    FORWARD = auto()
    OPENS_WITH_READER = auto()
    OPENS_WITH_OTHER = auto()
    LONG = auto()
    CONTINUED = auto()


class Zone(IndexEnum):
    """Where a token lies, seen from a sentence or a job."""

    INSIDE = auto()
    JUST_BEFORE = auto()
    JUST_AFTER = auto()
    BEFORE = auto()
    AFTER = auto()
    SUBJECT = auto()
    PREVIOUS = auto()
    OTHER_JOB = auto()


@dataclass(frozen=True, slots=True, kw_only=True)
class ShownJob:
    title: str
    flags: tuple[Flag, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Setting:
    """All that is known of a message when it is read."""

    message: Message
    owner: Owner
    known: bool
    earlier: Sequence[Message] = ()
    jobs: Sequence[ShownJob] = ()


@dataclass(frozen=True, slots=True)
class PagePart:
    """One passage of a page."""

    kind: Flag
    passage: Passage
    first_token: int
    offset: int = 0
    """Where it starts in the message's subject or text."""

    def tokens_of(self, extent: Extent) -> list[int]:
        wanted = Extent(extent.start - self.offset, extent.end - self.offset)
        return [index for index, token in enumerate(self.passage.tokens, self.first_token) if token.overlaps(wanted)]

    @property
    def tokens(self) -> slice:
        return slice(self.first_token, self.first_token + len(self.passage.tokens))


@dataclass(frozen=True, slots=True)
class Page:
    parts: list[PagePart]
    sentences: list[tuple[PagePart, Extent]]
    """The units that are not jobs."""
    states: Floats
    flags: Floats
    zones: NDArray[np.int64]
    """The `Zone` of each token, for each unit."""

    @property
    def job_parts(self) -> list[PagePart]:
        return [part for part in self.parts if part.kind is Flag.JOB]


def stretches(text: str) -> list[list[Extent]]:
    """Group the sentences in runs that each fill one page. A text with none has one empty run."""
    runs: list[list[Extent]] = [[]]
    for sentence in split_sentences(text):
        if runs[-1] and (sentence.end - runs[-1][0].start > _STRETCH_CHARS or len(runs[-1]) == _STRETCH_SENTENCES):
            runs.append([])
        runs[-1].append(sentence)
    return runs


def lay_out(setting: Setting, stretch: Sequence[Extent], encode: Callable[[str], Passage]) -> Page:
    message = setting.message
    subject = subject_extent(message)
    whole = Extent(stretch[0].start, stretch[-1].end) if stretch else Extent(0, 0)
    is_continued = bool(message.text[: whole.start].strip())
    texts = [
        (Flag.SUBJECT, subject.of(message.subject), subject.start),
        (Flag.TEXT, whole.of(message.text), whole.start),
        (Flag.PREVIOUS, _gist(setting.earlier[-1].text) if setting.earlier and not is_continued else "", 0),
        *((Flag.JOB, job.title, 0) for job in setting.jobs),
    ]
    parts: list[PagePart] = []
    length = 0
    for kind, text, offset in texts:
        if text or kind in (Flag.TEXT, Flag.JOB):
            parts.append(PagePart(kind, encode(text), length, offset))
            length = parts[-1].tokens.stop
    sentences = [(part, subject) for part in parts if part.kind is Flag.SUBJECT]
    sentences += [(part, extent) for part in parts if part.kind is Flag.TEXT for extent in stretch or [whole]]
    states = np.concatenate([part.passage.states for part in parts], dtype=np.float32)
    flags = np.zeros((length, len(Flag)), np.float32)
    flags[:, _message_flags(setting)] = 1
    flags[:, Flag.CONTINUED] = is_continued
    page = Page(parts, sentences, states, flags, np.zeros((len(sentences) + len(setting.jobs), length), np.int64))
    _flag_tokens(page, setting)
    _set_zones(page)
    return page


def _gist(text: str) -> str:
    """Return what a reply most likely answers: the last question and what leads to it, or else the start."""
    text = text[:_LONG_CHARS]
    end = text.rfind("?") + 1
    if end > _PREVIOUS_CHARS:
        return " ".join(text[end - _PREVIOUS_CHARS : end].split()[1:])
    return " ".join(text[:_PREVIOUS_CHARS].split())


def _people(setting: Setting) -> tuple[list[str], list[str], list[str]]:
    """Return the names of the readers whose jobs count, of the writer, and of everyone else."""
    message = setting.message
    addressees = [person.name for person in message.to[:20]]
    others = [person.name for person in message.cc[:20]]
    others += [said.sender.name for said in setting.earlier if not said.from_owner and said.sender != message.sender]
    if message.from_owner:
        return addressees, [setting.owner.name], [name for name in others if name not in addressees]
    return [setting.owner.name], [message.sender.name], addressees + others


def _message_flags(setting: Setting) -> list[Flag]:
    message = setting.message
    readers, _, others = _people(setting)
    count = addressee_count(message)
    domain = message.sender.handle.partition("@")[2]
    has_domain = bool(domain) and not message.from_owner
    is_own_domain = any(address.endswith(f"@{domain}") for address in setting.owner.addresses)
    opening = message.text[:_OPENING_CHARS]
    facts = {
        Flag.MAIL: message.medium == "mail",
        Flag.BY_OWNER: message.from_owner,
        Flag.DIRECT: message.direct,
        Flag.ONE_READER: count == 1,
        Flag.FEW_READERS: 1 < count <= 3,
        Flag.SEVERAL_READERS: 3 < count <= 12,
        Flag.MANY_READERS: count > 12,
        Flag.COPIES: bool(message.cc),
        Flag.KNOWN: setting.known and not message.from_owner,
        Flag.SAME_DOMAIN: has_domain and is_own_domain,
        Flag.OTHER_DOMAIN: has_domain and not is_own_domain,
        Flag.ATTACHMENT: message.has_attachment,
        Flag.REPLY: is_reply(message),
        Flag.FORWARD: is_forward(message),
        Flag.OPENS_WITH_READER: bool(mentions(opening, readers)),
        Flag.OPENS_WITH_OTHER: bool(mentions(opening, others)),
        Flag.LONG: len(message.text) > _LONG_CHARS,
    }
    return [flag for flag, holds in facts.items() if holds]


def _flag_tokens(page: Page, setting: Setting) -> None:
    def mark(part: PagePart, extent: Extent, flag: Flag) -> None:
        flags[part.tokens_of(Extent(extent.start + part.offset, extent.end + part.offset)), flag] = 1

    flags, parts = page.flags, page.parts
    message = setting.message
    jobs = iter(setting.jobs)
    people = dict(zip((Flag.READERS_NAME, Flag.WRITERS_NAME, Flag.OTHERS_NAME), _people(setting), strict=True))
    said = {stem for part in parts if part.kind in (Flag.SUBJECT, Flag.TEXT) for stem, _ in _stems(part)}
    owed = {stem for part in parts if part.kind is Flag.JOB for stem, _ in _stems(part)}
    for part in parts:
        flags[part.tokens, part.kind] = 1
        for flag, names in people.items():
            for name in mentions(part.passage.text, names):
                mark(part, name, flag)
        if part.kind is Flag.PREVIOUS:
            last = setting.earlier[-1]
            is_same = last.from_owner == message.from_owner and (last.from_owner or last.sender == message.sender)
            flags[part.tokens, Flag.SAME_WRITER] = is_same
            continue
        if part.kind is Flag.JOB:
            flags[part.tokens, list(next(jobs).flags)] = 1
            flags[part.tokens, Flag.ONLY_JOB] = len(setting.jobs) == 1
        for stem, word in _stems(part):
            if stem in said and stem in owed:
                mark(part, word, Flag.SHARED_WORD)
            elif part.kind is Flag.JOB:
                mark(part, word, Flag.UNSHARED_WORD)
    for part, sentence in page.sentences:
        tokens = part.tokens_of(sentence)
        for named, beside in ((Flag.READERS_NAME, Flag.BESIDE_READER), (Flag.OTHERS_NAME, Flag.BESIDE_OTHER)):
            flags[tokens, beside] = flags[tokens, named].any()
        flags[tokens[:1], Flag.OPENS_SENTENCE] = 1
        flags[tokens[:1], Flag.OPENS_LINE] = part.kind is Flag.TEXT and "\n" in message.text[: sentence.start][-2:]


def _stems(part: PagePart) -> Iterator[tuple[str, Extent]]:
    # The weights were trained on this very rule, so it cannot follow `word_keys`.
    for word in _WORD.finditer(part.passage.text):
        yield word[0].casefold().removesuffix("s")[:_STEM_CHARS], Extent(*word.span())


def _set_zones(page: Page) -> None:
    zones, sentences = page.zones, page.sentences
    by_kind = {Flag.SUBJECT: Zone.SUBJECT, Flag.TEXT: Zone.AFTER, Flag.PREVIOUS: Zone.PREVIOUS}
    for part in page.parts:
        zones[:, part.tokens] = by_kind.get(part.kind, Zone.OTHER_JOB)
    # A sentence with no token of its own, as in an empty text, takes its passage's first.
    members = [part.tokens_of(sentence) or [part.first_token] for part, sentence in sentences]
    in_text = [unit for unit, (part, _) in enumerate(sentences) if part.kind is Flag.TEXT]
    for unit in in_text:
        zones[unit, sentences[unit][0].first_token : members[unit][0]] = Zone.BEFORE
        for neighbour, zone in ((unit - 1, Zone.JUST_BEFORE), (unit + 1, Zone.JUST_AFTER)):
            if neighbour in in_text:
                zones[unit, members[neighbour]] = zone
    for unit, tokens in enumerate(members):
        zones[unit, tokens] = Zone.INSIDE
    for unit, part in enumerate(page.job_parts, len(members)):
        zones[unit, part.tokens] = Zone.INSIDE
