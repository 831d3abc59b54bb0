"""The `slack` source: direct messages, mentions and the owner's threads, read with the owner's own token."""

import json
import time
from dataclasses import replace
from pathlib import Path
from typing import Annotated
from urllib.parse import quote, urlsplit

from pydantic import AfterValidator

from adapters.http import checked_address
from adapters.sources.contract import Batch, Checkpoint, Dialogue, Outcome, Settings, Source, SourceError, Visit
from adapters.sources.items import Message
from adapters.sources.slack.api import Downloads, SlackApi
from adapters.sources.slack.audience import Addressed
from adapters.sources.slack.messages import Location, MessageMaker
from adapters.sources.slack.reading import read_one
from adapters.sources.slack.rounds import SlackPoll

MANIFEST = Path(__file__).with_name("manifest.json")
_PUBLIC_API = "https://slack.com/api/"
_WAIT_PER_ANSWER = 4
"""The seconds of waiting that each answer since the last wait is worth. Slack's usual limit asks for one."""
_STEPS = """\
Pulse reads Slack through an app of your own, which can only read.

1. Open this link, pick your workspace, and create the app:

{link}

   Or choose "Create New App" and "From a manifest" at https://api.slack.com/apps, and paste this:

{manifest}

2. Under "OAuth & Permissions", install the app to your workspace. An admin may have to approve it.
3. Copy the "User OAuth Token" from that page. It begins with xoxp-.
"""


def _api_address(typed: str) -> str:
    """Return the address of the API, given that of a workspace or of the API."""
    parts = urlsplit(checked_address(typed, instead_of_password="Give the token to `pulse source login`"))
    if f".{parts.hostname}".endswith(".slack.com"):
        return _PUBLIC_API
    return f"{parts.scheme}://{parts.netloc}{parts.path.rstrip('/') or '/api'}/"


class SlackSettings(Settings):
    url: Annotated[str, AfterValidator(_api_address)] = _PUBLIC_API


class SlackSource(Source[SlackSettings]):
    settings_model = SlackSettings
    secret_name = "user token"

    def __init__(self, settings: SlackSettings, visit: Visit) -> None:
        super().__init__(settings, visit)
        self._downloads = Downloads()
        self._last_batch: dict[str, Addressed] = {}

    def login(self, dialogue: Dialogue) -> None:
        manifest = MANIFEST.read_text(encoding="utf-8").strip()
        packed = quote(json.dumps(json.loads(manifest), separators=(",", ":")), safe="")
        link = f"https://api.slack.com/apps?new_app=1&manifest_json={packed}"
        dialogue.tell(_STEPS.format(link=link, manifest=manifest))
        token = dialogue.ask_secret(self.secret_name).strip()
        with SlackApi(self.visit, self.settings.url, Downloads(), token) as api:
            api.me()
        self.visit.credential.store(token)

    def account(self) -> str:
        with self._api() as api:
            me = api.me()
        return f"{me.team_id} {me.user_id}"

    def poll(self, checkpoint: Checkpoint) -> Batch:
        try:
            with self._api() as api:
                poll = SlackPoll(api, checkpoint, self.settings.exclude_chats)
                batch = poll.batch()
        except SourceError as error:
            if not self._is_worth_waiting(error):
                raise
            self._wait()
            return Batch(cursor=checkpoint.cursor, more=True)
        self._last_batch = poll.addressed
        return batch

    def context(self, message: Message, checkpoint: Checkpoint) -> list[Message]:
        return self._with_earlier(message.id, self._downloads, self._last_batch.get(message.id))[:-1]

    def fetch(self, message_id: str, checkpoint: Checkpoint) -> Message | None:
        found = self._with_earlier(message_id, replace(self._downloads, pages={}), None)
        return found[-1] if found else None

    def _with_earlier(self, message_id: str, downloads: Downloads, known: Addressed | None) -> list[Message]:
        location = Location.from_id(message_id)
        if location is None:
            return []
        with SlackApi(self.visit, self.settings.url, downloads) as api:
            conversation = api.conversations().get(location.channel)
            if conversation is None:
                return []
            found = known or read_one(api, conversation, location)
            if found is None:
                return []
            return list(map(MessageMaker(api, conversation).message, (*found.earlier, found)))

    def _is_worth_waiting(self, error: SourceError) -> bool:
        """Whether to sit a rate limit out. If no wake did, a large workspace would never be read to its end."""
        longest = min(self._downloads.answers_since_wait * _WAIT_PER_ANSWER, 2 * self.visit.timeout)
        return error.outcome is Outcome.RATE_LIMITED and (error.retry_after or 0) < longest

    def _wait(self) -> None:
        """Wait for as long as one poll may. The next waits on, unless the wake has no time left for it."""
        seconds = max(max(self._downloads.held_until.values()) - time.monotonic(), 0)
        share = self.visit.timeout / 3
        time.sleep(min(seconds, share))
        if seconds <= share:
            self._downloads.answers_since_wait = 0

    def _api(self) -> SlackApi:
        return SlackApi(self.visit, self.settings.url, self._downloads)
