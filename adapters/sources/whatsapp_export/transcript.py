"""Turns the text of one WhatsApp export into messages. An idle poll does not load this.

The text is cut into *entries*: each a time, perhaps a sender, and a body. All else has to be worked out: whether the
day or the month comes first, which sender is the owner, and what the app wrote in a person's name.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from itertools import pairwise
from pathlib import Path
from typing import Literal

from adapters.sources.chat_words import MENTIONED_NUMBER, chat_words
from adapters.sources.contract import Owner
from adapters.sources.exports import Export, ExportRemark, UnreadableExportError
from adapters.sources.items import MAX_TEXT_CHARS, Message, Person, digest
from adapters.sources.people import display_name, fits_title, is_named, is_owner, read_person

_INVISIBLE = re.compile("[\ufeff\u200e\u200f\u202a-\u202e\u2066-\u2069]")
_DIRECTION_MARKS = ("\u200e", "\u200f")

_DATE = r"(?P<a>\d{1,4})(?P<between>[./-]) ?(?P<b>\d\d?)[./-] ?(?P<c>\d{1,4})(?:\.| г\.)?"
_WORD = r"[^\d\[\]:,-]{0,18}?"
_TIME = rf"(?P<before>{_WORD})(?P<hour>\d\d?)[:.](?P<minute>\d\d)(?:[:.](?P<second>\d\d))?(?P<after>{_WORD})"
_JOIN = r"(?P<join>[,،]\s*|\s+)"
_HEADS = [
    re.compile(rf"\s*(?P<bracket>\[)?{stamp}(?(bracket)\]:?\s?|\s[-–](?:\s|$))")
    for stamp in (_DATE + _JOIN + _TIME, _TIME + _JOIN + _DATE)
]
_SENDER = re.compile(r"(.{1,100}?):(?:\s|$)")
_QUOTATION_MARK = re.compile('["“”„«»「」]')
_BEFORE_NOON = "am ص 上午 早上 凌晨 清晨 午前 오전 vorm morgens vormittags πμ öö sa damanhã damadrugada"
_AFTER_NOON = "pm م 下午 中午 傍晚 晚上 午後 오후 nachm mittags nachmittags abends μμ ös ch datarde danoite"
_HALVES = (
    dict.fromkeys(_BEFORE_NOON.split(), 0)
    | dict.fromkeys(_AFTER_NOON.split(), 12)
    | dict.fromkeys(("", "h", "uhr", "klo", "kl", "ч", "น", "at", "à", "um"))
)

DateOrder = Literal["dmy", "mdy", "ymd"]

_FIRST_YEAR = 2009
_BUDDHIST_ERA = 543
_SLACK = timedelta(days=1)
"""The phone may have been in another zone."""
_SET_DATES = "Set dates=dmy if the day comes first, or dates=mdy if the month does"

_COPY = re.compile(r"(?: ?\(\d+\)| copy(?: \d+)?)+$")
_TITLED = re.compile(r".*?whatsapp.*? (?:-|with|mit|avec|con|com|met|med|dengan|s|z|с|з) (.+)", re.IGNORECASE)
_OWN_CHAT = re.compile(r"you|.+ \((?:you|vous|jij|du|tú)\)", re.IGNORECASE)
_GROUP_NOTICE = re.compile(r"gr[ou]+p|groep|груп|skupin|\badded\b|\bhinzugefügt\b", re.IGNORECASE)

_DELETED = (
    "this message was deleted|you deleted this message|diese nachricht wurde gelöscht|"
    "du hast diese nachricht gelöscht|ce message a été supprimé|vous avez supprimé ce message|"
    "se eliminó este mensaje|este mensaje fue eliminado|eliminaste este mensaje|"
    "(?:esta |essa )?mensagem (?:foi )?apagada|(?:você apagou|apagou) esta mensagem|"
    "questo messaggio è stato eliminato|hai eliminato questo messaggio|dit bericht is verwijderd|"
    "(?:u|je) hebt dit bericht verwijderd|tato zpráva byla (?:odstraněna|smazána)|tuto zprávu jste odstranil/a|"
    "данное сообщение удалено|вы удалили данное сообщение|це повідомлення було видалено|pesan ini (?:telah )?dihapus|"
    "bu mesaj silindi|تم حذف هذه الرسالة"
)
_CALLS = (
    "missed (?:group )?(?:voice|video) call|verpasster (?:sprach|video)anruf|appel (?:vocal|vidéo) manqué|"
    "(?:video)?llamada (?:de voz )?perdida|chamada de (?:voz|vídeo) perdida|(?:chiamata vocale|videochiamata) persa|"
    "gemiste (?:spraak|video-?)oproep|zmeškaný (?:hlasový |video)?hovor|пропущенный (?:аудио|видео)звонок"
)
_NOTICE = re.compile(
    rf"(?:{_DELETED}|{_CALLS}|null|live location shared|live-standort wird geteilt|waiting for this message.*|"
    r"messages and calls are end-to-end encrypted.*|.*\. tap to (?:change|learn more)|"
    r"\S+(?: \S+)?: https://maps\.google\.com/\?q=[-\d.,]+)\.?",
    re.IGNORECASE,
)
_POLL = re.compile(r"[^\W\d]+:\n.*\n[^\W\d]+: .*\(.*\d.*\)")
_FILE_NAME = r"(?!.*://)[^\n?]{1,200}\.[A-Za-z][A-Za-z\d]{1,4}"
# A document's name stands where a caption would. More than three words are taken for a sentence.
_ONLY_A_FILE_NAME = re.compile(rf"{_FILE_NAME} •.*|(?!(?:\S+ ){{3}}){_FILE_NAME}")
_ATTACHED = (
    "file attached|datei angehängt|fichier joint|archivo adjunto|arquivo anexado|ficheiro anexado|file allegato|"
    "bestand bijgevoegd|soubor byl přiložen|файл добавлен|file terlampir|dosya ekli"
)
_PLACEHOLDER = re.compile(
    rf"<(?!https?:)[^\W\d][^<>@]{{3,250}}>|{_FILE_NAME} \((?:{_ATTACHED})\)|"
    r"(?:[A-Z]{3}-\d{8}-WA\d+\.\w*|.+\.vcf) \([^()]+\)|"
    r"(?:image|video|audio|sticker|gif|contact card|.*\bdocument) omitted|(?:bild|video|audio|sticker) weggelassen",
    re.IGNORECASE,
)
_MARKED_FILE = re.compile(rf"[\u200e\u200f]+{_FILE_NAME} \([^()]+\)")
_EDITED = re.compile(
    r"(?:[\u200e\u200f]<[^<>:\n]{5,60}>|<[^<>:\n]{0,40}(?:edit|bearbeitet|modifi|bewerkt|uprav|измен|редакт|düzenl)"
    r"[^<>:\n]{0,20}>)\s*$",
    re.IGNORECASE,
)

_UNDECODED = re.compile("[\udc80-\udcff]")
_KEY_CHARS = 20_000  # Keys are stored, so this stays as it is.
_NOT_FOUND = "no sender has your name, so none of it counts as yours. If one is you, set me= to that name"


@dataclass(slots=True)
class TranscriptEntry:
    line: int
    numbers: tuple[int, int, int]
    """The date's numbers, as written."""
    layout: tuple[str, int, str]
    """What parts the date's numbers, the length of a year at its end, and what joins it to the time."""
    american: bool
    """Written as in the United States: 3/2/26, 8:30 PM. A few other places write the same with the day first."""
    time: time | None
    sender: str
    lines: list[str] = field(default_factory=list)
    marked: bool = False
    """A direction mark comes before the date, as iOS puts one before an attachment."""


@dataclass(frozen=True, slots=True)
class Transcript:
    entries: list[TranscriptEntry]
    mark: str | None
    """What starts all that the app itself wrote, if this export is one that marks it."""


@dataclass(frozen=True, slots=True)
class _EntryContent:
    words: str
    has_attachment: bool = False


@dataclass(slots=True)
class Dating:
    """Works out whether a file writes the day or the month first. It does not say, and the language does not tell."""

    today: date
    relevant_from: date
    """A message that is older than this either way can create no Task."""
    given: DateOrder | None
    remarks: list[ExportRemark] = field(default_factory=list)

    def days(self, entries: list[TranscriptEntry]) -> dict[int, date | None]:
        """Return each entry's day, by line. A file joined from two exports has two layouts, each with its own order."""
        layouts = defaultdict(list)
        for entry in entries:
            layouts[entry.layout[:2]].append(entry)
        days: dict[int, date | None] = {}
        for alike in layouts.values():
            order = self._order(alike)
            days |= {entry.line: self._day(entry, order) for entry in alike}
        return days

    def _day(self, entry: TranscriptEntry, order: DateOrder) -> date | None:
        year, month, day = (entry.numbers[order.index(part)] for part in "ymd")
        if year < 100:
            year += 2000
        elif year > 2500:
            year -= _BUDDHIST_ERA
        try:
            return date(year, month, day) if _FIRST_YEAR <= year <= self.today.year + 1 else None
        except ValueError:
            return None

    def _order(self, entries: list[TranscriptEntry]) -> DateOrder:
        between, year_digits, _ = entries[0].layout
        if not year_digits:
            return "ymd"
        if self.given:
            return self.given
        changes = [entries[0], *(entry for before, entry in pairwise(entries) if entry.numbers != before.numbers)]
        orders: tuple[DateOrder, ...] = ("dmy", "mdy", "ymd")
        readings = {order: list(filter(None, (self._day(entry, order) for entry in changes))) for order in orders}
        readings = _best(readings, lambda days: -len(days))
        if len(readings) > 1:
            # Nearly any date with a short year could be read year first, and few places write it so.
            readings.pop("ymd", None)
        if between == "." and "dmy" in readings:
            return "dmy"
        readings = _best(readings, lambda days: any(day > self.today + _SLACK for day in days))
        readings = _best(readings, lambda days: sum(day < before - _SLACK for before, day in pairwise(days)))
        if len(readings) == 1 or readings["dmy"] == readings["mdy"]:
            return next(iter(readings))
        return self._likely_order(entries, readings)

    def _likely_order(self, entries: list[TranscriptEntry], readings: dict[DateOrder, list[date]]) -> DateOrder:
        """Choose an order that nothing proves. The owner is told what was assumed, or is asked."""
        possible = [(entry, {self._day(entry, order) for order in readings}) for entry in entries]
        doubtful = [(entry, days) for entry, days in possible if len(days) > 1]
        doubt = "day and month could be either way round"
        order, because = _hint(entries, readings)
        if not because:
            for entry, days in doubtful:
                if any(day and day >= self.relevant_from for day in days):
                    raise UnreadableExportError(f"on line {entry.line}, {doubt}", f"{_SET_DATES}.")
        first = "day" if order == "dmy" else "month"
        cause = f"{doubt}; read {first} first, as {because or 'it is too old to matter'}. If wrong, set dates="
        entry = doubtful[0][0]
        self.remarks.append(ExportRemark(digest(cause, entry.numbers, entry.time), f"line {entry.line}", cause))
        return order


def read_export(text: str, path: Path, owner: Owner, me: Sequence[str], dating: Dating) -> Export:
    transcript = read_transcript(text)
    contents = [(entry, _content_of(entry, transcript.mark)) for entry in transcript.entries if entry.sender]
    spoken = [(entry, content) for entry, content in contents if content]
    if not spoken:
        return Export()
    senders = {entry.sender for entry, _ in spoken}
    chat = _ExportedChat(transcript, senders, path, owner, me)
    days = dating.days([entry for entry, _ in contents])
    export = Export(remarks=dating.remarks)
    if len(senders) > 1 and not chat.own_names:
        export.remark(digest(_NOT_FOUND, chat.thread, *me), "", _NOT_FOUND)
    for entry, content in spoken:
        day = days[entry.line]
        if _UNDECODED.search(entry.sender + content.words):
            cause = "it is not UTF-8"
        elif day is None:
            cause = "its date does not exist in this file's order. Check dates="
        elif entry.time is None:
            cause = "its time cannot be read. Export with a 24-hour clock"
        else:
            export.messages.append(chat.message(entry.sender, datetime.combine(day, entry.time, owner.zone), content))
            continue
        key = digest(cause, entry.numbers, entry.time, entry.sender, entry.lines[0])
        export.remark(key, f"line {entry.line}", cause)
    return export


def read_transcript(text: str) -> Transcript:
    entries: list[TranscriptEntry] = []
    first: re.Match[str] | None = None
    pasted = False
    for number, line in enumerate(re.split(r"(?<!\r)\r*+\n|\r", text), 1):
        head = _head(line)
        first = first or head
        if head and first and _is_same_app(head, first):
            entry = _entry(number, line, head)
            # A line of someone's own, such as "12.03.26 10:00 - dentist", looks like a notice in another layout.
            if entry.sender or not entries or entry.layout == entries[-1].layout:
                entries.append(entry)
                pasted = False
                continue
        # Messages that were copied from another chat are not the sender's words.
        pasted = pasted or bool(head and head["bracket"])
        if entries and not pasted:
            entries[-1].lines.append(line)
    if not first and text.strip("\ufeff \r\n"):
        cause = "no line starts with a date and a time, as in a WhatsApp export"
        raise UnreadableExportError(cause, "Use the file as Export chat made it, in UTF-8.")
    return Transcript(entries, _mark(entries) if first and first["bracket"] else None)


def _head(line: str) -> re.Match[str] | None:
    plain = _INVISIBLE.sub("", line[:120])
    return _HEADS[0].match(plain) or _HEADS[1].match(plain)


def _is_same_app(head: re.Match[str], first: re.Match[str]) -> bool:
    if head["bracket"] != first["bracket"] or (first["second"] and not head["second"]):
        return False
    return _half_word(head) in _HALVES or bool(_half_word(first))


def _half_word(head: re.Match[str]) -> str:
    return "".join((head["before"] + head["after"]).replace(".", "").lower().split())


def _entry(number: int, line: str, head: re.Match[str]) -> TranscriptEntry:
    rest = _after(line, head.end())
    named = _SENDER.match(rest)
    # A colon inside quotation marks belongs to a notice: Ana changed the subject to "Trip: May".
    if named and len(_QUOTATION_MARK.findall(named[1])) % 2:
        named = None
    year_digits = 0 if len(head["a"]) == 4 else len(head["c"])
    unpadded = not head["a"].startswith("0") and not head["b"].startswith("0")
    return TranscriptEntry(
        line=number,
        numbers=(int(head["a"]), int(head["b"]), int(head["c"])),
        layout=(head["between"], year_digits, head["join"].strip()),
        american=unpadded and year_digits == 2 and head["after"].strip() in ("AM", "PM"),
        time=_time(head),
        sender=" ".join(_INVISIBLE.sub("", named[1]).split()) if named else "",
        lines=[rest[named.end() :] if named else rest],
        marked=line.lstrip("\ufeff").startswith(_DIRECTION_MARKS),
    )


def _after(line: str, visible: int) -> str:
    """Return what follows so many visible characters."""
    end = visible
    for hidden in _INVISIBLE.finditer(line):
        if hidden.start() >= end:
            break
        end += 1
    return line[end:]


def _time(head: re.Match[str]) -> time | None:
    hour = int(head["hour"])
    try:
        half = _HALVES[_half_word(head)]
        if half is not None and hour <= 12:
            hour = hour % 12 + half
        return time(hour, int(head["minute"]), int(head["second"] or 0))
    except (KeyError, ValueError):
        return None


def _mark(entries: list[TranscriptEntry]) -> str | None:
    """Return the mark that the language uses, as the opening notice shows it. None if the marks were lost."""
    opening = entries[0].lines[0][:1]
    if opening in _DIRECTION_MARKS:
        return opening
    return _DIRECTION_MARKS[0] if entries[0].sender else None


def _best(readings: dict[DateOrder, list[date]], fault: Callable[[list[date]], int]) -> dict[DateOrder, list[date]]:
    least = min(map(fault, readings.values()))
    return {order: days for order, days in readings.items() if fault(days) == least}


def _hint(entries: list[TranscriptEntry], readings: dict[DateOrder, list[date]]) -> tuple[DateOrder, str]:
    for order, days in readings.items():
        # The other way round, people would have written only on the same day of each month.
        if len(set(days)) >= 3 and len({day.replace(day=1) for day in days}) == 1:
            return order, "the days then lie in one month"
    if entries[0].layout[0] == "-":
        return "dmy", "dashes suggest"
    if all(entry.american for entry in entries):
        return "mdy", "the 12-hour clock suggests"
    return "dmy", ""


def _content_of(entry: TranscriptEntry, mark: str | None) -> _EntryContent | None:
    """Return what a person wrote, or None for a notice, a call or a deleted message.

    iOS marks the app's own texts in every language. Android does not, so there they are known by shape or by wording.
    """
    body = "\n".join(entry.lines)[: 2 * MAX_TEXT_CHARS].strip()
    edited = _EDITED.search(body)
    if edited and edited.start():
        body = body[: edited.start()]
    if mark and mark in body and entry.marked:
        return _EntryContent(_caption(body.partition(mark)[0]), has_attachment=True)
    plain = _INVISIBLE.sub("", body).strip()
    first, _, rest = plain.partition("\n")
    if _PLACEHOLDER.fullmatch(first.strip()) or _MARKED_FILE.fullmatch(entry.lines[0]):
        return _EntryContent(_caption(rest), has_attachment=True)
    if not plain or (mark and body.startswith(mark)) or _NOTICE.fullmatch(plain) or _POLL.match(plain):
        return None
    head = _head(plain)  # A message that starts like an entry was copied from another chat.
    return _EntryContent("" if head and head["bracket"] else chat_words(plain))


def _is_marked_notice(entry: TranscriptEntry) -> bool:
    return not entry.marked and entry.lines[0].startswith(_DIRECTION_MARKS)


def _caption(text: str) -> str:
    plain = _INVISIBLE.sub("", text)
    return "" if _ONLY_A_FILE_NAME.fullmatch(plain.strip()) else chat_words(plain)


class _ExportedChat:
    """Works out who is in a chat and which of them is the owner. An export has names and nothing else."""

    def __init__(self, transcript: Transcript, senders: set[str], path: Path, owner: Owner, me: Sequence[str]) -> None:
        own = {sender for sender in senders if is_named(sender, me or (owner.name, *owner.addresses, "You"))}
        title = _title(transcript, path, own)
        told_group = any(
            _GROUP_NOTICE.search(entry.lines[0])
            for entry in transcript.entries
            if not entry.sender or (transcript.mark and _is_marked_notice(entry))
        )
        if not own and not me and not told_group and len(senders) == 2:
            own = _own_of_two(senders, title, owner)
        others = senders - own
        self._is_group = told_group or len(others) > 1 or any(not fits_title(name, title) for name in others if title)
        if others and not self._is_group:
            title = min(others)
        self._title = title or _file_name(path)
        self.own_names = own
        # A chat in which the other person never wrote has one sender too, so its name must be the owner's.
        is_own_title = _OWN_CHAT.fullmatch(title) or is_named(title, (*own, *me, owner.name, *owner.addresses))
        self._is_own_chat = bool(is_own_title) and not others and not self._is_group
        self.thread = digest("whatsapp-export", self._title.casefold())
        self._owner = owner
        self._own_numbers = (*me, *owner.addresses)
        self._seen: Counter[str] = Counter()
        self._name = display_name(self._title)
        names = "|".join(map(re.escape, {owner.name, *me, *own}))
        self._mention = re.compile(rf"@(?:{names})(?!\w)", re.IGNORECASE)

    def message(self, written: str, at: datetime, content: _EntryContent) -> Message:
        from_owner = written in self.own_names
        sender = Person(self._owner.name) if from_owner else _person_called(written)
        words = MENTIONED_NUMBER.sub(self._mentioned_number, content.words)
        words, mentions = self._mention.subn(lambda _: f"@{self._owner.name}", words)
        # Not a group's name, which changes, and which may come from no more than the file's name.
        addressee = "" if self._is_group else self._title
        key = self._key(addressee if from_owner else written, from_owner, at, content)
        return Message(
            id=key,
            key=key,
            thread=self.thread,
            at=at,
            medium="chat",
            sender=sender,
            text=words,
            to=(_person_called(self._title),) if from_owner and not (self._is_group or self._is_own_chat) else (),
            from_owner=from_owner,
            claims_owner=not from_owner and is_owner(sender, self._owner),
            to_self=from_owner and self._is_own_chat,
            direct=not self._is_group or (bool(mentions) and not from_owner),
            has_attachment=content.has_attachment,
            chat=self._name,
        )

    def _key(self, other: str, from_owner: bool, at: datetime, content: _EntryContent) -> str:
        """Key a message by the minute, as two exports can differ by a second. The same line may recur within it."""
        said = f"{other} {content.words[:_KEY_CHARS]}"
        words = unicodedata.normalize("NFC", said).split()  # As an editor may save it again.
        alike = digest("whatsapp-export", from_owner, at.isoformat()[:16], *words)
        self._seen[alike] += 1
        return digest(alike, self._seen[alike])

    def _mentioned_number(self, mention: re.Match[str]) -> str:
        return f"@{self._owner.name}" if is_named(mention[1], self._own_numbers) else "@someone"


def _person_called(written: str) -> Person:
    """Read a sender. A name keeps its "~" in the handle: it is what a stranger calls themselves, not a contact."""
    person = read_person(written)
    return person if person.handle else Person(person.name, f"whatsapp:{written.casefold()}")


def _title(transcript: Transcript, path: Path, own: set[str]) -> str:
    """Return the chat's name. iOS puts the opening notice in that name, and Android names only the file after it."""
    opening = transcript.entries[0]
    if transcript.mark and opening.sender and opening.sender not in own and _is_marked_notice(opening):
        return opening.sender
    titled = _TITLED.fullmatch(_file_name(path))
    return titled[1] if titled else ""


def _file_name(path: Path) -> str:
    return _COPY.sub("", path.parent.name if path.stem.startswith("_chat") else path.stem)


def _own_of_two(senders: set[str], title: str, owner: Owner) -> set[str]:
    """Find the owner among two: the one whom the chat is not named after, else the one with their first name."""
    if title:
        own = {sender for sender in senders if not fits_title(sender, title)}
    else:
        own = {sender for sender in senders if is_named(sender, owner.name.split()[:1])}
    return own if len(own) == 1 else set()
