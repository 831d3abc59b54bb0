"""What every caller of `send` relies on."""

import gzip
import socket

import pytest

from adapters.http import HttpError, send
from tests.sources.fake_http import HANG, HANG_UP, FakeHttp


def answered(answer, seconds=20, **options):
    with FakeHttp(lambda request: answer) as server:
        return send("Acme", "POST", f"{server.url}/zebra", seconds, 1000, body=b"hello", **options)


@pytest.mark.parametrize(
    ("answer", "seconds", "fault"),
    [(HANG, 0.5, "timeout"), (HANG_UP, 20, "connection"), ((200, "a" * 1001), 20, "size")],
)
def test_a_request_that_was_sent_may_have_arrived(answer, seconds, fault):
    with pytest.raises(HttpError) as raised:
        answered(answer, seconds)
    assert (raised.value.fault, raised.value.may_have_arrived) == (fault, True)
    assert "zebra" not in raised.value.cause + raised.value.fix


def test_a_request_without_a_connection_cannot_have_arrived():
    with socket.socket() as deaf, pytest.raises(HttpError) as raised:
        deaf.bind(("127.0.0.1", 0))
        send("Acme", "GET", f"http://127.0.0.1:{deaf.getsockname()[1]}", 2, 1000)
    assert not raised.value.may_have_arrived


def test_a_long_response_can_be_cut_in_place_of_failing():
    assert answered((200, "a" * 5000), truncate=True).content == b"a" * 1000


def test_a_response_is_unpacked_only_if_packing_was_accepted():
    packed = gzip.compress(b"hello")
    answer = 200, packed, {"content-encoding": "gzip"}
    assert answered(answer).content == packed
    assert answered(answer, headers={"accept-encoding": "gzip"}).content == b"hello"
