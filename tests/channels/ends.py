"""The far end of each kind of channel. `texts` is what reached the owner; while `broken`, it refuses."""

import email
import email.policy
import html
import json
import os
import time
from itertools import count

from aiosmtpd.controller import Controller

from adapters.http import client_for
from canon.store import Change
from pulse.channels.rounds import push_pending
from tests.channels.ntfy_server import TOKEN, free_port, ntfy_url
from tests.sources.fake_http import FakeHttp


def tell(sam, kind, text, key=None, about=None, push=True):
    """Deliver a message to the conversation, as a wake would."""
    with sam.home.open() as canon, canon.transaction():
        key = key or f"{kind}:{canon.db.seq}"
        canon.conversation.add(key, kind, text, about)
        canon.conversation.settle(key, "delivered")
    if push:
        push_now(sam.home)


def push_now(home):
    with home.open() as canon:
        push_pending(home, canon)


def notice(sam, title, due=None):
    name = title.lower().replace(" ", "-")
    with sam.home.open() as canon:
        text = f"---\nstatus: todo\n{f'due: {due}' if due else ''}\n---\n# {title}\n"
        canon.commit([Change(f"tasks/{name}.md", 0, text)], author="owner", why="a test")
    tell(sam, "task", f"New Task: {title}.", name, name, push=False)


def push_at(sam, now):
    sam.now = now
    push_now(sam.home)


class End:
    secret = None
    broken = False

    def __init__(self, sam, name="phone"):
        self.sam, self.name = sam, name

    def add(self, *settings):
        self.sam.run("channel", "add", self.name, self.kind, *settings)
        if self.secret:
            self.sam.run("channel", "login", self.name, stdin=self.secret.encode())

    def close(self):
        self.server.close()


class Ntfy(End):
    """The real server, behind a relay that can fail in its place. `after_taking` runs before Pulse is answered."""

    kind = "ntfy"

    def __init__(self, sam, name="phone", topic="own", secret=TOKEN):
        super().__init__(sam, name)
        self.secret, self.after_taking = secret, None
        self.url, self.client = f"{ntfy_url()}/{topic}-{os.urandom(6).hex()}", client_for(ntfy_url())
        self.server = FakeHttp(self.relay)
        self.add(f"url={self.url.replace(ntfy_url(), self.server.url)}")

    def relay(self, request):
        if self.broken:
            return 500, ""
        answer = self.client.request(
            request.method, ntfy_url() + request.target, content=request.body, headers=request.headers.items()
        )
        instead = request.method == "POST" and self.after_taking and self.after_taking()
        return instead or (answer.status_code, answer.content)

    def write(self, text, token=TOKEN):
        return self.client.post(self.url, content=text, headers={"authorization": f"Bearer {token}"} if token else {})

    @property
    def pushes(self):
        lines = self.client.get(f"{self.url}/json?poll=1", headers={"authorization": f"Bearer {TOKEN}"}).iter_lines()
        return [entry for entry in map(json.loads, lines) if entry.get("title") == "Pulse"]

    @property
    def texts(self):
        return [push["message"] for push in self.pushes]

    def close(self):
        super().close()
        self.client.close()


class Telegram(End):
    """The Bot API, as its documentation describes it."""

    kind, secret, chat = "telegram", "4711:quokka-TOKEN", 1001

    def __init__(self, sam, name="phone", paired=True):
        super().__init__(sam, name)
        self.pushes, self.queue, self.update_ids, self.message_ids = [], [], count(500), count(1)
        self.server = FakeHttp(self.answer)
        if paired:
            self.add(f"url={self.server.url}", f"chat_id={self.chat}")

    def answer(self, request):
        asked = json.loads(request.body)
        if self.broken:
            return 500, {"ok": False, "error_code": 500, "description": f"Failed at {request.path}"}
        if request.path == f"/bot{self.secret}/getUpdates":
            self.queue = [update for update in self.queue if update["update_id"] >= asked.get("offset", 0)]
            return 200, {"ok": True, "result": self.queue[:100]}
        if request.path != f"/bot{self.secret}/sendMessage":
            return 401, {"ok": False, "error_code": 401, "description": "Unauthorized"}
        if len(asked["text"]) > 4096 or "parse_mode" in asked or asked["chat_id"] != self.chat:
            return 400, {"ok": False, "error_code": 400, "description": "Bad Request"}
        self.pushes.append(asked | (message := self.message(asked["text"], self.chat, 4711)))
        return 200, {"ok": True, "result": message}

    def message(self, text, chat, sender):
        parties = {"chat": {"id": chat}, "from": {"id": sender}}
        return {"message_id": next(self.message_ids), "date": int(time.time()), "text": text, **parties}

    def write(self, text, chat=chat, sender=None, **more):
        self.queue.append(
            {"update_id": next(self.update_ids), "message": self.message(text, chat, sender or chat) | more}
        )

    @property
    def texts(self):
        return [push["text"] for push in self.pushes]


class Mail(End):
    kind = "mail"

    def __init__(self, sam, name="phone", settings=("security=plain",), secret=None, **server):
        super().__init__(sam, name)
        self.secret, self.envelopes = secret, []
        self.server = Controller(
            self, "127.0.0.1", free_port(), ready_timeout=60, server_hostname="mail.test", **server
        )
        self.server.start()
        self.add("host=127.0.0.1", f"port={self.server.port}", *settings)

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        if self.broken:
            return "451 Try again later"
        self.envelopes.append(envelope)
        return "250 OK"

    @property
    def mails(self):
        return [email.message_from_bytes(one.content, policy=email.policy.default) for one in self.envelopes]

    @property
    def texts(self):
        return [mail.get_content().replace("\r\n", "\n").strip() for mail in self.mails]

    def close(self):
        self.server.stop()


class Apprise(End):
    kind = "apprise"

    def __init__(self, sam, name="phone"):
        super().__init__(sam, name)
        self.texts, self.server = [], FakeHttp(self.answer)
        self.secret = f"json://127.0.0.1:{self.server.server_port}/quokka-TOKEN"
        self.add()

    def answer(self, request):
        if self.broken:
            return 500, ""
        self.texts.append(json.loads(request.body)["message"])
        return 200, ""


class Command(End):
    kind, takes = "command", "/bin/cat"

    def __init__(self, sam, name="phone"):
        super().__init__(sam, name)
        self.folder = sam.root / "bin"
        self.folder.mkdir(exist_ok=True)
        self.log, self.fault = self.folder / f"{name}.log", self.folder / f"{name}.broken"
        self.log.touch()
        self.install()

    def script(self, name):
        path = self.folder / name
        path.write_text(f"#!/bin/sh\n[ -e '{self.fault}' ] && exit 1\n({self.takes}; printf '\\0') >> '{self.log}'\n")
        path.chmod(0o700)
        return path

    def install(self):
        self.add(f"command='{self.script(self.name)}'")

    broken = property(fset=lambda self, broken: self.fault.touch() if broken else self.fault.unlink())

    @property
    def texts(self):
        return [text.strip() for text in self.log.read_text().split("\0")[:-1]]

    def close(self):
        pass


class Desktop(Command):
    """Stands in for the system's notifier, on the PATH that the `end` fixture sets."""

    kind, takes = "desktop", 'for last; do :; done; printf %s "$last"'

    def install(self):
        self.script("notify-send")
        self.script("osascript")
        self.add()

    @property
    def texts(self):
        return [html.unescape(text.replace("\\\\", "\\")) for text in super().texts]


ENDS = [Ntfy, Telegram, Mail, Apprise, Desktop, Command]
