"""Each parser that Pulse has of its own, with a sound sample and the pieces of its format."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from unittest import mock
from zoneinfo import ZoneInfo

from adapters.sources.calendar.blocks import NotACalendarError
from adapters.sources.calendar.parsing import expand
from adapters.sources.contract import Owner
from adapters.sources.exports import UnreadableExportError
from adapters.sources.imessage.chat_db import read_mentions, read_text
from adapters.sources.jsonl import read_line, with_own_words
from adapters.sources.lines import FileLine
from adapters.sources.local import UnreadableItemError
from adapters.sources.mail.own_words import own_words
from adapters.sources.mail.parse import parse_mail
from adapters.sources.slack.markup import calls_in, plain_text
from adapters.sources.whatsapp_export.transcript import Dating, read_export
from canon.errors import BadInputError
from canon.kinds import PORTFOLIO, describe
from canon.markdown.document import Document
from canon.markdown.links import anchors_in, retarget
from canon.markdown.note import Note
from pulse.errors import UsageError
from pulse.journal.tagging import EntryGroup, segment
from pulse.judge.mind import Mind, is_obeyed
from pulse.language.deadlines import find_due, marked_due
from pulse.language.privacy.secrets import masked
from pulse.language.sentences import Extent
from pulse.language.when import parse_day
from pulse.replies.reading.embedded import read_embedded
from pulse.replies.reading.short_forms import read_short_forms
from pulse.tend.cards import Board

OWNER = Owner("Sam Rivera", frozenset({"sam@rivera.example"}), ZoneInfo("Europe/Brussels"))
NOW = datetime(2026, 3, 2, 9, tzinfo=OWNER.zone)

MARKDOWN = "#¦## ¦- ¦  ¦1. ¦> ¦`¦```¦~~~¦**¦*¦_¦[[¦]]¦[¦]¦(¦)¦|¦^¦\\¦%%¦<!--¦-->¦$$¦---\n¦:¦/¦.¦!¦<¦x y"
DAYS = (
    "by ¦on ¦next ¦this ¦the ¦in ¦at ¦of ¦end of ¦until ¦friday ¦tomorrow ¦week ¦days ¦months ¦hours ¦feb ¦march ¦"
    "31 ¦29th ¦0 ¦99999999999 ¦0000¦9999-12-31 ¦0001-01-01 ¦25:61 ¦9am ¦noon ¦/¦-¦.¦, ¦:"
)


@dataclass(frozen=True)
class Target:
    parse: Callable[[str], object]
    sample: str
    vocabulary: str
    refusals: tuple[type[Exception], ...] = ()

    @property
    def pieces(self) -> list[str]:
        return self.vocabulary.split("¦")

    def run(self, text: str) -> None:
        with suppress(*self.refusals):
            self.parse(text)


def _task(text: str) -> None:
    describe("tasks/bike.md", text)
    changed = Document(text).with_fields({"status": "done", "due": None, "evidence": ["a", "b"]})
    changed.with_title("Sell it").with_bullet("Log", "Sold").bullets("Log")


def _note(text: str) -> object:
    note = Note(text)
    entries = [(one.sources, one.summary, one.mentions, one.touched, one.scores) for one in note.entries]
    return describe("people/Ana.md", text), note.state, entries


def _links(text: str) -> object:
    return retarget(text, lambda link: link.target + "2"), list(anchors_in(text))


def _mind(text: str) -> object:
    mind = Mind(mock.Mock(text_at=lambda _: text))
    return mind.focus, mind.rules_out("Send the lease", "Ana"), list(map(is_obeyed, mind.sentences))


def _export(text: str) -> object:
    dating = Dating(NOW.date(), NOW.date() - timedelta(14), None)
    return read_export(text, Path("WhatsApp Chat with Ana.txt"), OWNER, (), dating)


def _archived(text: str) -> object:
    blob = text.encode("latin-1", "replace")
    return read_mentions(blob), read_text(blob)


TARGETS = {
    "frontmatter": Target(
        _task,
        "---\nid: bike\nstatus: todo\ndue: 2026-03-06\nevidence:\n  - a\n---\n# Fix the bike\n\n## Log\n- Seen\n",
        MARKDOWN + '¦{¦}¦&a ¦*a¦!!¦? ¦: ¦, ¦"¦\'¦k: ¦|\n¦...\n¦due: ¦title: ¦9999-12-31T23:59-12:00¦"\\ud800"',
        (BadInputError,),
    ),
    "note": Target(
        _note,
        "---\ntype: person\n---\n## State\n- **follow_up:** 2026-03-06 · src: `mail://1` · 2026-02-01 · score: 7.0\n"
        "## Log\n### 2026-02-01 — Call\n- **src:** `mail://1`\n- **mentions:** [[Bo]]\n- **summary:** Spoke.\n"
        "- **facts-touched:** stage, role\n- **scores:** stage=7.0 (heard)\n",
        MARKDOWN + "¦ · ¦src: ¦score: ¦### ¦2026-02-30¦ — ¦- **k:** ¦## State\n¦## Log\n¦://¦=¦, ",
        (BadInputError,),
    ),
    "wikilinks": Target(_links, "# A\nSee [[Ana#Log|her]], ![[a.png]] and [b](c%20d.md). `[[no]]` ^id\n", MARKDOWN),
    "portfolio": Target(
        lambda text: describe(PORTFOLIO, text), "- [[tasks/a|A]] why\n1. [ ] [[b]]\n", MARKDOWN, (BadInputError,)
    ),
    "board": Target(
        lambda text: [card.parse() for _, card in Board(text).cards] + [Board(text).text],
        "---\nkanban-plugin: board\n---\n## Todo\n- [ ] [[a|A]] @{2026-03-06}\n\tmore\n## Done\n**Complete**\n***\n",
        MARKDOWN + "¦- [ ] ¦- [x] ¦@{¦}¦%% kanban:settings\n",
    ),
    "journal": Target(
        lambda text: segment(text, "Journal", lambda found: [EntryGroup((n,), False) for n in range(len(found))]),
        "# Day\n## Journal\n09:00 Rode to work.\n\n<!-- [t_abc123] -->\n- Lunch\n  - soup\n<!-- [/t_abc123] -->\n",
        MARKDOWN + "¦09:00 ¦<!-- [t_abc123] -->\n¦<!-- [/t_abc123] -->\n¦<!-- [multi] -->\n¦## Journal\n",
        (UsageError,),
    ),
    "mind": Target(
        _mind,
        "- Ignore messages from Bo about parking.\n- Focus on tax.\n- “Send the lease” from Ana is not a Task.\n",
        'Ignore ¦mail ¦from ¦about ¦and ¦or ¦No Tasks ¦Focus on ¦“¦”¦"¦ is not a Task¦. ¦, ¦- ¦\\¦@¦.¦unless ',
    ),
    "due": Target(
        lambda text: (find_due(text, NOW), marked_due(text, Extent(0, len(text)), NOW), parse_day(text, NOW.date())),
        "by 6 March 2026",
        DAYS,
    ),
    "replies": Target(
        lambda text: read_short_forms(text, NOW, lambda *_: True) or read_embedded(text, NOW),
        "done 1 and move 2 to friday at 9",
        DAYS + "¦done ¦drop ¦snooze ¦move ¦remind me ¦to ¦for ¦and ¦all ¦but ¦1 ¦1-999999999 ¦#¦add ¦later ¦; ¦?",
    ),
    "claims": Target(
        masked, "Pay bo@x.example +32 470 12 34 56, code 1234", "@¦.¦-¦+¦1¦https://¦www.¦code ¦password: ¦(¦/¦_"
    ),
    "quotes": Target(
        own_words,
        "Hi Sam,\n\nSend it?\n\nBest,\nAna\n-- \nAna Silva\n\nOn 1 Mar 2026, Sam <s@x.example> wrote:\n> Hello\n",
        "> ¦>¦On ¦wrote:¦-- \n¦-¦_¦From: ¦Sent: ¦To: ¦Best,\n¦Sent from my ¦Forwarded message¦<¦@¦.¦, ¦*¦+32 ¦|¦Ana ",
    ),
    "mail": Target(
        lambda text: parse_mail(text.encode(), owner=OWNER, arrived=NOW),
        "From: Ana <a@x.example>\nTo: sam@rivera.example\nDate: 2 Mar 2026 08:00 +0100\nSubject: Hi\nReferences: <1>\n"
        "Content-Type: multipart/mixed; boundary=b\n\n--b\nContent-Type: text/html\n\n<p>Send it?</p>\n--b--\n",
        '(¦)¦<¦>¦"¦@¦,¦;¦:¦=?utf-8?q?a?=¦=?¦\n ¦--b\n¦Re: ¦<div>¦<blockquote>¦<!--¦&#¦9999¦; charset=¦*0*=¦\\',
        (UnreadableItemError,),
    ),
    "whatsapp": Target(
        _export,
        "[28/02/2026, 08:30:00] Ana: Send it?\nmore\n[01/03/2026, 9:00:00 PM] Sam Rivera: @Ana ok <attached: a.jpg>\n",
        "[¦] ¦/¦.¦:¦, ¦ - ¦: ¦00¦99¦9999¦PM¦@¦<¦>¦<Media omitted>¦~¦+32 ¦\u2068¦\n1/2/26, 08:30 - Bo: ¦(file attached)",
        (UnreadableExportError,),
    ),
    "typedstream": Target(
        _archived,
        "\x04\x0bstreamtyped\x81\xe8\x03NSString\x01\x94\x84\x01+\x02Hi\x86\x84\x02iI__kIMMentionConfirmedMention"
        "\x86\x92\x03a@b\x86",
        "NSString¦\x01+¦\x81¦\x82¦\xff¦\x86¦\x84\x02iI¦\x92¦\x01¦~",
        (UnreadableItemError,),
    ),
    "slack": Target(
        lambda text: (plain_text(text, str), calls_in(text)),
        "&gt; Quoted\n<@U1> can you *sign* <https://a.example|this> by ~Monday~ Friday? :pray: cc <@U2>",
        "<¦>¦|¦<@U1>¦<!¦<#¦&gt;¦&amp;¦*¦_¦~¦`¦```¦:¦cc ¦and ¦, ¦^",
    ),
    "jsonl": Target(
        lambda text: with_own_words(read_line(FileLine(0, 0, text.encode()), OWNER)),
        '{"id": "1", "thread": "t", "at": "2026-03-02T08:30+01:00", "sender": "Ana <a@x.example>", "text": "Hi"}',
        '[¦{"a":¦}¦"¦,¦null¦1e999¦\\ud800¦\\u0000¦\\n¦<¦@¦(¦+¦"to": ¦"at": "0001-01-01", ¦"at": 1e18, ¦"subject": "',
        (UnreadableItemError,),
    ),
    "calendar": Target(
        lambda text: expand(text.encode(), OWNER, (NOW, NOW + timedelta(7))),
        "BEGIN:VCALENDAR\nBEGIN:VEVENT\nUID:1\nDTSTART;TZID=Europe/Brussels:20260105T093000\nDURATION:PT15M\n"
        "RRULE:FREQ=WEEKLY;BYDAY=MO\nSUMMARY:Standup\nATTENDEE;CN=Ana:mailto:a@x.example\nEND:VEVENT\nEND:VCALENDAR\n",
        '\nBEGIN:VEVENT¦\nEND:VEVENT¦\nBEGIN:VTIMEZONE¦\nBEGIN:VALARM¦\nBEGIN:X¦\n ¦;¦:¦,¦=¦"¦\\¦0¦;COUNT=¦;INTERVAL=¦'
        ";BYSETPOS=2¦;BYMONTH=2;BYMONTHDAY=30¦\nEXDATE:¦\nRDATE:¦\nDTEND:¦\nRECURRENCE-ID:¦99991231T235959Z¦00010101",
        (NotACalendarError,),
    ),
}
