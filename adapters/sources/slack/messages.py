"""Turns an addressed Slack message into a `Message`, with people's names in place of their ids."""

import re
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

from adapters.sources.items import Message, Person, digest
from adapters.sources.people import display_name, read_person
from adapters.sources.slack.api import SlackApi
from adapters.sources.slack.audience import Addressed
from adapters.sources.slack.markup import plain_text
from adapters.sources.slack.shapes import ID_PATTERN, SLACKBOT, Post, SlackConversation, moment_of

_TS = r"p(\d{1,10}(?:\.\d{1,9})?)"  # As in Slack's own links. The letter keeps it from passing for a phone number.
_MESSAGE_ID = re.compile(rf"({ID_PATTERN}):{_TS}(?::{_TS})?", re.ASCII)
_OPENING_NAME = re.compile(r"(?i)(?:(?:hey|hi|thanks|ok),? )?(\w+)(?: ?[,:–—-]| (?:can|could|would|please)\b)")


class Location(NamedTuple):
    """Where a message is. It is all that the message's id holds."""

    channel: str
    root: Decimal
    ts: Decimal

    @classmethod
    def from_id(cls, text: str) -> "Location | None":
        found = _MESSAGE_ID.fullmatch(text)
        return cls(found[1], Decimal(found[2]), Decimal(found[3] or found[2])) if found else None

    @property
    def id(self) -> str:
        top = f"{self.channel}:p{self.root}"
        return top if self.ts == self.root else f"{top}:p{self.ts}"


@dataclass
class MessageMaker:
    """Makes the messages of one conversation. Each person costs a wake one request."""

    api: SlackApi
    conversation: SlackConversation

    def message(self, addressed: Addressed) -> Message:
        post, conversation, me = addressed.post, self.conversation, self.api.me()
        from_owner = post.user == me.user_id and not post.is_automatic
        bulk = not from_owner and self._is_from_bot(post)
        # Telling a bot to do something is no ask of a person.
        to = [user for user in addressed.to if not self._is_bot(user)] if from_owner else []
        is_for_owner = me.user_id in addressed.to and not self._opens_with_another(addressed)
        # Whom someone else calls in the owner's place shows a judge that the owner is only spoken of.
        called = addressed.called if not (from_owner or is_for_owner or bulk) else ()
        to_self = from_owner and conversation.is_im and conversation.user == me.user_id
        room = digest("slack", me.team_id, conversation.id)  # As in vadimgest, so that a message in both is one.
        return Message(
            id=Location(conversation.id, post.root, post.ts).id,
            key=digest(room, post.ts),
            thread=digest(room, addressed.exchange) if addressed.exchange else room,
            at=moment_of(post.ts),
            medium="chat",
            sender=self._sender(post),
            text=plain_text(post.text, self._name),
            to=tuple(map(self._person, to or called)),
            from_owner=from_owner,
            to_self=to_self,
            direct=bool(to or to_self) if from_owner else is_for_owner,
            bulk=bulk or (from_owner and conversation.is_im and self._is_bot(conversation.user)),
            has_attachment=post.has_attachment,
            chat=self._name(conversation.user) if conversation.is_im else conversation.title,
        )

    def _opens_with_another(self, addressed: Addressed) -> bool:
        """Whether a reply that mentions nobody begins with another speaker's name, as "Bo, can you" does."""
        post = addressed.post
        if addressed.called or self.conversation.is_im or not post.is_reply:
            return False
        others = {one.post.user for one in addressed.earlier} - {post.user, self.api.me().user_id}
        first_names = {self._name(user).casefold().partition(" ")[0] for user in others}
        opening = _OPENING_NAME.match(post.text)
        return bool(opening and opening[1].casefold() in first_names)

    def _sender(self, post: Post) -> Person:
        if post.is_automatic and post.user != SLACKBOT:
            return read_person(display_name(post.username), f"slack:{post.bot_id or 'bot'}")
        person = self._person(post.user)
        if person.name or not post.user_profile:
            return person
        return Person(display_name(post.user_profile.real_name or post.user_profile.display_name), person.handle)

    def _person(self, user_id: str) -> Person:
        """Return a user. Their address is their handle, so that they are one person in Slack and in mail."""
        me = self.api.me()
        user = None if user_id in (me.user_id, SLACKBOT) else self.api.user(user_id)
        # Another organization's admin can give their people any address.
        address = user.profile.email if user and user.team_id in ("", me.team_id) else ""
        return Person(self._name(user_id), (address or f"slack:{user_id}").strip().lower())

    def _name(self, user_id: str) -> str:
        if user_id == self.api.me().user_id:
            return self.api.visit.owner.name
        if user_id == SLACKBOT:
            return "Slackbot"
        user = self.api.user(user_id) if user_id else None
        return display_name(user.full_name) if user else ""

    def _is_from_bot(self, post: Post) -> bool:
        if post.is_automatic or self._is_bot(post.user):
            return True
        # What a person sends through an app bears the app's bot id too.
        return bool(post.bot_id) and self.api.user(post.user) is None

    def _is_bot(self, user_id: str) -> bool:
        if user_id in ("", self.api.me().user_id, SLACKBOT):
            return user_id == SLACKBOT
        user = self.api.user(user_id)
        return bool(user and user.is_bot)
