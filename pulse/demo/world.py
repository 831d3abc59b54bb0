"""Plays the story's happenings into real files: a Maildir, a chat feed and a calendar."""

import json
from datetime import datetime
from email.message import EmailMessage
from email.utils import format_datetime
from pathlib import Path

from canon.store import Canon
from pulse.demo import story
from pulse.demo.story import StoryEvent
from pulse.replies.hearing import record_reply


class World:
    def __init__(self, root: Path) -> None:
        self.mount = root / "Maildir"
        self.maildir = self.mount
        self.chat = root / "chat.jsonl"
        self.calendar = root / "calendar.ics"
        for folder in ("", ".Sent"):
            for part in ("new", "cur", "tmp"):
                (self.maildir / folder / part).mkdir(parents=True)
        self.chat.touch()
        self.calendar.write_text(story.CALENDAR, encoding="utf-8")

    @property
    def sources(self) -> dict[str, dict[str, object]]:
        return {
            "mail": {"kind": "maildir", "path": str(self.mount)},
            "chat": {"kind": "jsonl", "path": str(self.chat)},
            "calendar": {"kind": "ics", "path": str(self.calendar)},
        }

    def play(self, happening: StoryEvent, at: datetime, canon: Canon) -> str:
        """Make it happen, and say what did."""
        who, quoted = happening.who, f"“{happening.text}”"
        match happening.what:
            case "mail" | "newsletter" | "sent":
                self._mail(happening, at)
                origin = {
                    "mail": f"Mail from {who}",
                    "newsletter": f"Newsletter from {who}",
                    "sent": f"Sam mails {who}",
                }
                return f"{origin[happening.what]}: {quoted}"
            case "chat" | "reply":
                self._chat(happening, at)
                chat = f"Chat from {who}" if happening.subject == who else f"{who}, in a group"
                return f"{chat if happening.what == 'chat' else f'Sam answers {who}'}: {quoted}"
            case "outage" | "repair":
                self.maildir = self.maildir.rename(
                    self.mount.with_name("unplugged") if happening.what == "outage" else self.mount
                )
            case "say":
                record_reply(canon, happening.text, key="say:demo", written_at=at)
                return f"Sam tells Pulse: {quoted}"
        return happening.text

    def _mail(self, happening: StoryEvent, at: datetime) -> None:
        first, last = happening.who.lower().split()
        parties = [f"{happening.who} <{first}@{last}.example>", f"{story.OWNER} <{story.ADDRESS}>"]
        sent = happening.what == "sent"
        mail = EmailMessage()
        mail["From"], mail["To"] = reversed(parties) if sent else parties
        mail["Subject"], mail["Date"] = happening.subject, format_datetime(at)
        mail["Message-ID"] = f"<{at:%d%H%M}@demo.example>"
        if happening.what == "newsletter":
            mail["List-Unsubscribe"] = "<https://club.example/unsubscribe>"
        mail.set_content(happening.text)
        (self.maildir / (".Sent/cur" if sent else "new") / f"{at:%d%H%M}.demo").write_bytes(mail.as_bytes())

    def _chat(self, happening: StoryEvent, at: datetime) -> None:
        line: dict[str, object] = {"id": f"c{at:%d%H%M}", "thread": happening.subject, "at": at.isoformat()}
        line |= {"sender": happening.who, "text": happening.text, "direct": happening.subject == happening.who}
        if happening.what == "reply":
            line |= {"sender": story.OWNER, "from_owner": True, "to": happening.subject}
        with self.chat.open("a", encoding="utf-8") as feed:
            feed.write(json.dumps(line) + "\n")
