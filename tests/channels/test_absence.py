"""A reply can expire while Pulse sleeps."""

from datetime import datetime, timedelta

import pytest

from pulse.channels.rounds import collect_replies
from tests.channels.ends import Ntfy, Telegram, push_now


@pytest.mark.parametrize(
    ("kind", "sleeps", "told"),
    [(Ntfy, [0, 11, 14, 1, 14, 14, 60, 1], [0, 0, 1, 1, 1, 1, 2, 2]), (Telegram, [0, 14, 25], [0, 0, 1])],
)
def test_a_sleep_longer_than_replies_are_kept_is_told_but_not_every_night(sam, end, kind, sleeps, told):
    phone = end(kind)
    for hours, count in zip(sleeps, told, strict=True):
        sam.now = (datetime.fromisoformat(sam.now) + timedelta(hours=hours)).isoformat()
        with sam.home.open() as canon:
            collect_replies(sam.home, canon)
        push_now(sam.home)
        assert sum("send it again" in text for text in phone.texts) == count
