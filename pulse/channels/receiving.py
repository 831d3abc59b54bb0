"""Takes the owner's replies from one channel into the conversation, together with the cursor that passes them."""

from operator import methodcaller

from adapters.channels.contract import ChannelError, Inbox
from canon.pushes import Pushes
from canon.store import Canon
from canon.text import one_line
from pulse.channels.line import ChannelConnection
from pulse.channels.parcels import reply_key
from pulse.channels.standing import channel_state, record_failure, record_success, update_channel
from pulse.replies.hearing import record_reply

_PAGES = 10


def take_replies(canon: Canon, line: ChannelConnection) -> None:
    setback = channel_state(canon, line.name).setbacks.get("hear")
    if not line.listens or (setback and setback.holds_back(line)):
        return
    for _ in range(_PAGES):
        if not line.has_time:
            return
        cursor = channel_state(canon, line.name).cursor
        try:
            inbox = line.call(methodcaller("replies", cursor))
        except ChannelError as error:
            record_failure(canon, line, "hear", error)
            return
        record_success(canon, line.name, "hear")
        if inbox.cursor != cursor:
            _keep(canon, line, inbox)
        if not inbox.more:
            return


def _keep(canon: Canon, line: ChannelConnection, inbox: Inbox) -> None:
    pushes, now = Pushes(canon.db, line.name), line.home.clock()
    with canon.db.transaction():
        for reply in inbox.replies:
            if one_line(reply.text):
                written_at = min(reply.at, now)
                shown = pushes.shown_in(reply.to) if reply.to else pushes.last_shown(written_at)
                record_reply(canon, reply.text, key=reply_key(line.name, reply.id), written_at=written_at, shown=shown)
        update_channel(canon, line.name, cursor=inbox.cursor, ignored=inbox.ignored)
