"""Guards to break on purpose. A simulation that cannot catch these proves nothing."""

from datetime import timedelta
from itertools import count
from unittest import mock

from canon.conversation import Pushes
from canon.signals import SignalResult
from canon.vault import Vault
from pulse.sources.state import SourceState
from pulse.voice.interruptions import Voice
from pulse.wake.handshake import _SourcePoller


def _acknowledge_first():
    commit, acknowledge = _SourcePoller._commit_findings, _SourcePoller._acknowledge
    return mock.patch.multiple(
        _SourcePoller,
        _commit_findings=lambda *_: None,
        _acknowledge=lambda poller, result: (acknowledge(poller, result), commit(poller, result)),
    )


def _no_marker_or_key():
    say, occasions = Voice.say, count()
    return mock.patch.multiple(
        Voice,
        has_said=lambda *_: False,
        say=lambda *said, **options: say(*said, **options | {"occasion": str(next(occasions))}),
    )


def _every_wake_a_new_incident():
    alert, occasions = Voice.alert, count()

    def forgetful(voice, subject, outcome, _, text):
        voice.markers.pop(f"incident:{subject}", None)
        alert(voice, subject, outcome, str(next(occasions)), text)

    return mock.patch.object(Voice, "alert", forgetful)


def _replace_unseen():
    replace = Vault.replace

    def blind(vault, path, content, expected):
        with mock.patch.object(vault, "read", lambda _: (Vault.read(vault, path), expected)[1]):
            return replace(vault, path, content, expected)

    return mock.patch.object(Vault, "replace", blind)


SABOTAGE = {
    "order": ("no checkpoint past unjudged evidence", _acknowledge_first),
    "answer": (
        "no acknowledgement without a result",
        lambda: mock.patch(
            "pulse.replies.answering._answer", lambda *_: SignalResult("accepted", "it will be answered")
        ),
    ),
    "search": ("one Task per ask", lambda: mock.patch("pulse.tasks.requests.same_obligation", lambda *_: None)),
    "doubt": ("one notice per Task", lambda: mock.patch.object(Pushes, "in_doubt", lambda _: {})),
    "marker": ("one brief of each kind per date", _no_marker_or_key),
    "incident": ("one alert per incident", _every_wake_a_new_incident),
    "compare": ("no owner's edit lost", _replace_unseen),
    "rewind": ("no harm by a wrong clock", lambda: mock.patch("pulse.wake.clock_return._mend", lambda *_: None)),
    "late": (
        "one Task per ask",
        lambda: mock.patch.object(SourceState, "counts_from", lambda _, now: now + timedelta(days=12)),
    ),
    "clip": ("no body stored", lambda: mock.patch("pulse.judge.examine.claim_line", lambda text, _: text)),
}
"""By name, the invariant that should give way, and the patch."""
