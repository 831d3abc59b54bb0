"""ntfy: a topic that the owner's phone subscribes to."""

import re
import secrets
from datetime import UTC, datetime
from urllib.parse import urlsplit

from pydantic import BaseModel, field_validator

from adapters.channels import TITLE, Channel, ChannelError, ChannelReply, ChannelSettings, Inbox, Push, split_cursor
from adapters.channels.web import ChannelResponse, request, server_address
from adapters.http import THIS_HOST, classify_status

PUBLIC_SERVER = "https://ntfy.sh"
_TAG = "pulse-"
_RANDOM_CHARS = 16
"""As long as the topics that ntfy's own apps make up."""
_WORDY_CHARS = 24
_PRIORITIES = {"silent": "2", "normal": "3", "urgent": "5"}


class NtfySettings(ChannelSettings):
    url: str = PUBLIC_SERVER
    """The server. It may end in the topic, which is otherwise the call's."""

    @field_validator("url")
    @classmethod
    def _is_a_server_or_a_topic(cls, typed: str) -> str:
        url = server_address(typed, plain_http=True)
        path = urlsplit(url).path
        if path and not re.fullmatch(r"[\w-]{1,64}", path.rpartition("/")[2], re.ASCII):
            raise ValueError("its topic must be up to 64 letters, digits and dashes. Leave it out, and Pulse makes one")
        return url

    @property
    def server(self) -> str:
        return urlsplit(self.url)._replace(path="").geturl()

    @property
    def topic(self) -> str:
        """All that follows the server in the url."""
        return urlsplit(self.url).path.removeprefix("/")

    def serves(self, address: str) -> bool:
        """Whether a topic is this server's. Another server must not learn its name."""
        return address.startswith(f"{self.server}/")

    def new_address(self) -> str:
        return f"{self.server}/pulse-{secrets.token_hex(12)}"


class _NtfyEntry(BaseModel):
    id: str = ""
    time: int = 0
    event: str = "message"
    title: str = ""
    message: str = ""
    tags: list[str] = []
    attachment: object = None

    @property
    def push_key(self) -> str | None:
        return next((tag.removeprefix(_TAG) for tag in self.tags if tag.startswith(_TAG)), None)


class NtfyChannel(Channel[NtfySettings]):
    settings_model = NtfySettings
    secret_name = "access token"

    @property
    def needs_secret(self) -> bool:
        return False

    @property
    def address(self) -> str:
        """The topic's whole URL."""
        if self.settings.topic:
            return self.settings.url
        if self.call.topic and self.settings.serves(self.call.topic):
            return self.call.topic
        fix = f"Run `pulse channel set {self.call.name}` for a new one, or add url= with the old one."
        raise ChannelError("no topic is stored", fix, permanent=True)

    def exposure(self) -> ChannelError | None:
        """Return what is wrong if strangers can guess the topic on the public server, and no token protects it."""
        parts = urlsplit(self.address)
        is_public = parts.hostname == urlsplit(PUBLIC_SERVER).hostname
        if self.call.secret or not is_public or not _is_guessable(parts.path.removeprefix("/")):
            return None
        name = self.call.name
        fix = f"Run `pulse channel set {name} url=` for a safe one, or `pulse channel login {name}` if it is yours."
        notice = f"Anyone can guess this topic, so I send nothing more here. {fix} `pulse chat` has your messages."
        in_use = bool(self.settings.topic)  # Whoever gives one now is told so on the spot, and it is no setting.
        cause = "anyone can guess its topic on ntfy.sh, and read it"
        return ChannelError(cause, fix, permanent=True, notice=notice if in_use else None)

    def send(self, push: Push) -> str:
        if not push.public and (exposure := self.exposure()):
            raise exposure
        headers = {"x-title": TITLE, "x-tags": _TAG + push.key, "x-priority": _PRIORITIES[push.loudness]}
        response = self._checked(self._request("", push.text.encode(), headers))
        if response.content.lstrip().startswith(b"<"):  # A network's sign-in page, or ntfy's own web app.
            raise response.unreadable()
        return push.key

    def holds(self, key: str) -> bool | None:
        response = self._request(f"/json?poll=1&since=all&tags={_TAG}{key}")
        if response.status in (403, 404, 405):  # The topic can be written and not read.
            return None
        return any(entry.push_key == key for entry in self._entries(response))

    def keeps_pushes(self) -> bool:
        # A server with no cache, or one whose cache has run out, holds nothing at all.
        return bool(self._entries(self._request("/json?poll=1&since=all")))

    def replies(self, cursor: str) -> Inbox:
        # By time, since an id that the server has forgotten would bring back its whole cache.
        since, last = split_cursor(cursor)
        entries = self._entries(self._request(f"/json?poll=1&since={since}"))
        seen = next((place for place, entry in enumerate(entries) if entry.id == last), -1)
        replies = []
        push = None
        for place, entry in enumerate(entries):
            push = entry.push_key or push
            is_new = place > seen and entry.time >= since
            if is_new and not (entry.push_key or entry.title == TITLE or entry.attachment):
                replies.append(ChannelReply(entry.id, entry.message, datetime.fromtimestamp(entry.time, UTC), push))
                cursor = f"{entry.time}:{entry.id}"
        if replies and (reason := self.why_no_replies()):
            return Inbox(cursor, ignored=reason)
        return Inbox(cursor, replies)

    def why_no_replies(self) -> str | None:
        if not self.call.secret:
            return f"they need a protected topic, and its token from `pulse channel login {self.call.name}`"
        # ntfy checks access before the priority, so this shows what a stranger may do, and publishes nothing.
        headers = {"x-priority": "none", "x-cache": "no", "x-firebase": "no", "x-title": TITLE}
        response = request("ntfy", self.address, self.call.seconds, body=b"Checking access", headers=headers)
        if classify_status(response.status) == "refused":
            return None
        if response.status in (200, 400):
            return "anyone can publish to this topic without a token; reserve it, or deny anonymous writing"
        raise response.failure()

    def _entries(self, response: ChannelResponse) -> list[_NtfyEntry]:
        entries = (response.parsed(_NtfyEntry, line) for line in self._checked(response).content.splitlines() if line)
        return [entry for entry in entries if entry.event == "message"]

    def _request(self, path: str, body: bytes | None = None, headers: dict[str, str] | None = None) -> ChannelResponse:
        headers = {**(headers or {}), **self._authorization()}
        return request("ntfy", self.address + path, self.call.seconds, body=body, headers=headers)

    def _authorization(self) -> dict[str, str]:
        if not self.call.secret:
            return {}
        server = urlsplit(self.settings.url)
        if server.scheme == "http" and server.hostname not in THIS_HOST:
            raise self.needs_setting("http:// would send your token unencrypted, so its url needs https://", "url")
        if not re.fullmatch(r"[!-~]+", self.secret()):
            raise self.needs_login("the stored token holds characters that no token has")
        return {"authorization": f"Bearer {self.secret()}"}

    def _checked(self, response: ChannelResponse) -> ChannelResponse:
        if classify_status(response.status) == "refused":
            raise self.needs_login("ntfy refused the token" if self.call.secret else "the topic needs an access token")
        if response.status >= 300:
            raise response.failure()
        return response


def _is_guessable(topic: str) -> bool:
    looks_random = re.search(r"\d", topic) or topic not in (topic.lower(), topic.upper())
    return len(topic) < (_RANDOM_CHARS if looks_random else _WORDY_CHARS)
