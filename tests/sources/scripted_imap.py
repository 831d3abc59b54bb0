"""An IMAP server on loopback that answers as it is told."""

import socket
import threading
from contextlib import suppress

from adapters.sources.contract import MemoryCredential
from tests.sources.dovecot import HOST
from tests.sources.mail_stores import mail


class Scripted:
    """A server with one folder, which gives each of `answers` once to the first command that holds its key."""

    kind = "imap"
    usual = {
        "CAPABILITY": "* CAPABILITY IMAP4rev1\r\nTAG OK done",
        "LIST": '* LIST () "/" INBOX\r\nTAG OK done',
        "STATUS": "* STATUS INBOX (UIDVALIDITY 7 UIDNEXT 4)\r\nTAG OK done",
        "EXAMINE": "* 3 EXISTS\r\n* OK [UIDVALIDITY 7] ok\r\nTAG OK done",
        "SEARCH": "* SEARCH 1 2 3\r\nTAG OK done",
        "LOGOUT": "* BYE\r\nTAG OK done",
    }

    def __init__(self, *answers, greeting="* OK ready", damaged=None):
        self.answers, self.greeting, self.damaged = list(answers), greeting, damaged
        self.listener = socket.create_server((HOST, 0))
        self.settings = {"host": HOST, "port": self.listener.getsockname()[1], "user": "sam", "security": "plain"}
        self.credential = MemoryCredential("quokka")
        threading.Thread(target=self.serve, daemon=True).start()

    def serve(self):
        with suppress(OSError):
            while True:
                with self.listener.accept()[0] as connection, connection.makefile("rb") as lines:
                    connection.sendall(f"{self.greeting}\r\n".encode())
                    for line in lines:
                        tag, command = line.decode().split(" ", 1)
                        if (answer := self.answer(command)) is None:
                            break
                        connection.sendall(f"{answer}\r\n".replace("TAG", tag).encode() if answer else b"")

    def answer(self, command):
        if self.answers and self.answers[0][0] in command:
            return self.answers.pop(0)[1]
        if command.startswith("UID FETCH"):
            return self.fetched(command.split()[2].split(","), "HEADER" if "HEADER" in command else "")
        return next((answer for key, answer in self.usual.items() if key in command), "TAG OK done")

    def fetched(self, uids, section):
        if self.damaged in uids:
            return "TAG NO Some messages could not be FETCHed"
        raws = {uid: mail(uid, headers={"Message-ID": f"<{uid}@mail.example>"}).decode() for uid in uids}
        items = f'INTERNALDATE "02-Mar-2026 08:30:00 +0000" RFC822.SIZE 300 BODY[{section}]'
        lines = [f"* {uid} FETCH (UID {uid} {items} {{{len(raw)}}}\r\n{raw})" for uid, raw in raws.items()]
        return "\r\n".join([*lines, "TAG OK done"])

    def close(self):
        with suppress(OSError):
            self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()
