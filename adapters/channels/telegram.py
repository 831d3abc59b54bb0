"""A Telegram bot of the owner's own, in their private chat with it."""

import json
import re
import secrets
import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Annotated

from pydantic import AfterValidator, AliasPath, BaseModel, Field, field_validator

from adapters.channels import Channel, ChannelError, ChannelReply, ChannelSettings, Inbox, Push, split_cursor
from adapters.channels.web import request, server_address
from adapters.http import ShapeT

PAGE = 100
PAIRING_SECONDS = 180
_JSON = {"content-type": "application/json"}


class TelegramSettings(ChannelSettings):
    chat_id: int | None = None
    url: Annotated[str, AfterValidator(server_address)] = "https://api.telegram.org"

    @field_validator("chat_id", mode="before")
    @classmethod
    def _is_a_person(cls, typed: object) -> object:
        if not re.fullmatch(r"[1-9][0-9]{0,17}", str(typed).strip()):
            raise ValueError("it is the number of your private chat, never a group's. Leave it out, and login finds it")
        return typed


class _BotMessage(BaseModel):
    message_id: int
    date: int
    chat: int = Field(validation_alias=AliasPath("chat", "id"))
    sender: int | None = Field(None, validation_alias=AliasPath("from", "id"))
    text: str = ""
    reply_to_message: "_BotMessage | None" = None
    forward_origin: object = None
    via_bot: object = None

    @property
    def name(self) -> str:
        return f"{self.date}-{self.message_id}"  # With its time, because another bot would count from 1 again.

    @property
    def author(self) -> int | None:
        """Who typed it into their private chat. Forwarded words are someone else's."""
        return self.chat if self.sender == self.chat and not (self.forward_origin or self.via_bot) else None


class _BotUpdate(BaseModel):
    update_id: int
    message: _BotMessage | None = None


class _BotUpdates(BaseModel):
    result: list[_BotUpdate]


class _BotSent(BaseModel):
    result: _BotMessage


class _BotRefusal(BaseModel):
    description: str = ""
    parameters: dict[str, float] = {}


class TelegramChannel(Channel[TelegramSettings]):
    settings_model = TelegramSettings
    secret_name = "bot token"

    def send(self, push: Push) -> str:
        if not self.settings.chat_id:
            raise self.needs_login("the bot does not know your chat yet")
        options = {"disable_notification": push.loudness == "silent", "link_preview_options": {"is_disabled": True}}
        sent = self._ask("sendMessage", _BotSent, chat_id=self.settings.chat_id, text=push.text, **options)
        return sent.result.name

    def replies(self, cursor: str) -> Inbox:
        if not self.settings.chat_id:
            return Inbox(cursor)
        since, last = split_cursor(cursor)
        updates = self._updates()
        # An offset discards all before it, and after a silent week ids may start lower. So it is given only while
        # the last update that was saved is still in the queue.
        if any(str(update.update_id) == last for update in updates):
            updates = self._updates(offset=int(last) + 1)
        messages = [update.message for update in updates if update.message and update.message.date >= since]
        replies = []
        for message in messages:
            if message.author == self.settings.chat_id and not message.text.startswith("/start"):
                to = message.reply_to_message.name if message.reply_to_message else None
                replies.append(ChannelReply(message.name, message.text, datetime.fromtimestamp(message.date, UTC), to))
        return Inbox(f"{since}:{updates[-1].update_id}" if updates else cursor, replies, more=len(updates) == PAGE)

    def why_no_replies(self) -> str | None:
        return None

    def pair(self, tell: Callable[[str], None]) -> dict[str, str]:
        """Find the owner's chat. Anyone can write to a bot, so it is the one that sends a code which is shown here."""
        if self.settings.chat_id:
            return {}
        updates = self._updates()
        code = f"{secrets.randbelow(10**8):08}"
        tell(f"Open your bot in Telegram, and send it this code: {code}")
        deadline = time.monotonic() + PAIRING_SECONDS
        while time.monotonic() < deadline:
            after = {"offset": updates[-1].update_id + 1} if updates else {}
            updates = self._updates(timeout=int(self.call.seconds / 2), **after)
            for message in (update.message for update in updates):
                if message and message.author and message.text.strip() == code:
                    self._updates(offset=updates[-1].update_id + 1)
                    return {"chat_id": str(message.author)}
            time.sleep(0.2)
        raise self.needs_login("the code did not reach the bot")

    def _updates(self, **options: int) -> list[_BotUpdate]:
        return self._ask("getUpdates", _BotUpdates, allowed_updates=["message"], **options).result

    def _ask(self, method: str, shape: type[ShapeT], **arguments: object) -> ShapeT:
        if not re.fullmatch(r"\d+:[\w-]+", self.secret(), re.ASCII):
            raise self.needs_login("what is stored is not a bot token, which looks like 123456:ABC-def")
        url = f"{self.settings.url}/bot{self.secret()}/{method}"
        response = request("Telegram", url, self.call.seconds, body=json.dumps(arguments).encode(), headers=_JSON)
        if response.status == 200:
            return response.parsed(shape)
        if response.status in (401, 404):
            raise self.needs_login("Telegram refused the bot token")
        if response.status not in (400, 403, 409, 429):
            raise response.failure()
        refusal = response.parsed(_BotRefusal)
        if response.status == 429:
            raise ChannelError("Telegram asked Pulse to slow down", retry_after=refusal.parameters.get("retry_after"))
        if response.status == 409:
            fix = "Give Pulse a bot of its own, with no webhook."
            has_webhook = "webhook" in refusal.description
            raise ChannelError("another program takes this bot's messages", fix, permanent=has_webhook)
        if response.status == 403 or "chat not found" in refusal.description:
            fix = "Open the bot in Telegram and press Start, and check chat_id."
            raise ChannelError("the bot may not write to you", fix, permanent=True)
        raise response.failure()
