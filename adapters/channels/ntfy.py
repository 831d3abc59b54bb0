"""ntfy: a topic that the owner's phone subscribes to."""

import re
from datetime import UTC, datetime
from urllib.parse import urlsplit

from pydantic import BaseModel, field_validator

from adapters.channels import TITLE, Channel, ChannelReply, ChannelSettings, Inbox, Push, split_cursor
from adapters.channels.web import ChannelResponse, request, server_address
from adapters.http import THIS_HOST, classify_status

_TAG = "pulse-"
_PRIORITIES = {"silent": "2", "normal": "3", "urgent": "5"}


class NtfySettings(ChannelSettings):
    url: str

    @field_validator("url")
    @classmethod
    def _ends_in_a_topic(cls, typed: str) -> str:
        url = server_address(typed, plain_http=True)
        if not re.fullmatch(r"[\w-]{1,64}", urlsplit(url).path.rpartition("/")[2], re.ASCII):
            raise ValueError("it must end in a topic of up to 64 letters, digits and dashes, as in ntfy.sh/TOPIC")
        return url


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

    def send(self, push: Push) -> str:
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
        response = request("ntfy", self.settings.url, self.call.seconds, body=b"Checking access", headers=headers)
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
        return request("ntfy", self.settings.url + path, self.call.seconds, body=body, headers=headers)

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
