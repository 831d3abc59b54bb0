"""Gmail's labels, threads and hidden folders, against a stand-in written from Google's page on its IMAP extensions."""

import re
from contextlib import closing
from dataclasses import dataclass

import pytest

from adapters.sources.contract import MemoryCredential
from tests.sources.mail_stores import ANA, SAM, mail
from tests.sources.scripted_imap import Scripted
from tests.sources.stores import Reader

ALIAS = {"From": "Sam <sam@alias.example>", "To": ANA, "Received": None}


@dataclass
class Letter:
    raw: str
    labels: tuple[str, ...]
    thread: int


class Gmail(Scripted):
    """Each folder shows a label. No draft has the \\Draft flag, and no search by a header finds anything."""

    def __init__(self):
        self.letters, self.open = [], None
        self.folders = {
            "INBOX": ("", "\\Inbox"),
            "[Gmail]/Messages envoy&AOk-s": ("\\Sent", "\\Sent"),
            "[Gmail]/Brouillons": ("\\Drafts", "\\Draft"),
            "[Gmail]/Todos": ("\\All", None),
            "Priv&AOk-": ("", "Priv&AOk-"),
        }
        super().__init__()

    def put(self, text, *labels, thread=1, **headers):
        self.letters.append(Letter(mail(text, headers=headers).decode(), labels, thread))

    def hide(self, flag):
        self.folders = {name: entry for name, entry in self.folders.items() if entry[0] != flag}

    def letters_in(self, command):
        [label] = [label for name, (_, label) in self.folders.items() if name in command]
        return [letter for letter in self.letters if label is None or label in letter.labels]

    def answer(self, command):
        lines = []
        match command.removeprefix("UID ").split()[0]:
            case "CAPABILITY":
                lines = ["CAPABILITY IMAP4rev1 X-GM-EXT-1"]
            case "LOGIN" if " " in command.strip().split(" ", 2)[2]:
                return "TAG NO [AUTHENTICATIONFAILED] Invalid credentials (Failure)"
            case "LIST":
                lines = [f'LIST ({flag}) "/" "{name}"' for name, (flag, _) in self.folders.items()]
            case "STATUS":
                lines = [f"STATUS X (UIDVALIDITY 7 UIDNEXT {len(self.letters_in(command)) + 1})"]
            case "EXAMINE":
                self.open = dict(enumerate(self.letters_in(command), 1))
                lines = [f"{len(self.open)} EXISTS", "OK [UIDVALIDITY 7] ok"]
            case "SEARCH":
                lines = [" ".join(["SEARCH", *map(str, self.found(command))])]
            case "FETCH":
                lines = [self.fetched_one(int(uid), command) for uid in command.split()[2].split(",")]
            case "LOGOUT":
                lines = ["BYE"]
        return "".join(f"* {line}\r\n" for line in lines) + "TAG OK done"

    def found(self, command):
        if span := re.search(r"UID (\d+):(\d+)", command):
            return range(int(span[1]), int(span[2]) + 1)
        return [uid for uid, letter in self.open.items() if f"X-GM-THRID {letter.thread} " in command]

    def fetched_one(self, uid, command):
        letter = self.open[uid]
        labels = " ".join('"' + label.replace("\\", "\\\\") + '"' for label in letter.labels)
        gmail = f"X-GM-LABELS ({labels}) X-GM-THRID {letter.thread} " if "X-GM-LABELS" in command else ""
        items = f'{gmail}INTERNALDATE "02-Mar-2026 08:30:00 +0000" RFC822.SIZE 300'
        body = f"BODY[{'HEADER' if 'HEADER' in command else ''}] {{{len(letter.raw)}}}\r\n{letter.raw}"
        return f"{uid} FETCH (UID {uid} {items} {body})"


@pytest.fixture
def gmail():
    with closing(Gmail()) as server:
        yield server


@pytest.mark.parametrize("hidden", ["nothing", "\\Sent", "\\Drafts"])
def test_each_mail_is_read_once_wherever_it_lies_and_no_draft_or_excluded_label(gmail, hidden):
    gmail.hide(hidden)
    gmail.settings["exclude_folders"] = "Privé"
    gmail.put("New", "\\Inbox")
    gmail.put("Archived")
    gmail.put("Private", "Priv&AOk-")
    gmail.put("Promise", "\\Sent", From=SAM, To=ANA)
    gmail.put("As my alias", "\\Sent", **ALIAS)
    gmail.put("Draft", "\\Draft", **ALIAS)
    reader = Reader(gmail)
    read = sorted((message.text, message.from_owner) for message in reader.read())
    assert read == [("Archived", False), ("As my alias", True), ("New", False), ("Promise", True)]
    assert reader.read() == []


def test_a_side_branch_is_found_by_gmails_own_thread(gmail):
    root = {"References": "<root@mail.example>"}
    gmail.put("Side", Received="by x; 2 Mar 2020 08:00 +0000", Date="2 Mar 2020 08:00 +0000", **root)
    gmail.put("Reply", "\\Inbox", **root)
    reader = Reader(gmail)
    [reply] = reader.read()
    assert [message.text for message in reader.source.context(reply, reader.checkpoint)] == ["Side"]


def test_an_app_password_works_with_its_spaces(gmail):
    gmail.credential = MemoryCredential("abcd efgh\xa0ijkl mnop ")
    gmail.put("New", "\\Inbox")
    assert Reader(gmail).texts() == ["New"]


@pytest.mark.parametrize("first", [("source", "check"), ("wake",)])
def test_hidden_folders_are_reported_until_they_are_shown(sam, gmail, first):
    sam.run("source", "add", "mail", "imap", *(f"{key}={value}" for key, value in gmail.settings.items()))
    sam.run("source", "login", "mail", stdin=b"quokka")
    shown = gmail.folders
    gmail.hide("\\Sent")
    gmail.hide("\\All")
    sam.run(*first)
    for told in (sam.run("doctor", code=1).out, sam.run("source", "check").out):
        assert "no Sent folder" in told and "does not show All Mail" in told
    gmail.folders = shown
    sam.run(*first)
    assert "Sent" not in sam.run("doctor").out
