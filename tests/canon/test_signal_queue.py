import pytest

from canon.errors import AcknowledgementError, NotFoundError
from canon.signals import SignalResult

NO_CHANGE = SignalResult("accepted", "nothing new")


def test_the_same_key_adds_one_signal(desk):
    signals = desk.canon.signals
    first, revision = signals.add("change", "key"), signals.revision
    assert (signals.add("change", "key"), signals.revision, len(signals.page()[1])) == (first, revision, 1)


def test_a_page_is_bounded_and_oldest_first(desk):
    for key in "cab":
        desk.canon.signals.add("change", key)
    assert [signal.key for signal in desk.canon.signals.page(2)[1]] == ["c", "a"]


def test_an_acknowledgement_outlives_arrivals_and_other_acknowledgements_and_can_be_repeated(desk):
    signals = desk.canon.signals
    desk.add("bike")
    first, second = signals.add("change", "one"), signals.add("change", "two")
    frozen = signals.revision
    late = signals.add("change", "late")
    signals.acknowledge(first, frozen, NO_CHANGE)
    for _ in range(2):
        signals.acknowledge(second, frozen, SignalResult("accepted", "integrated", ("tasks/bike.md", 1)))
    assert [signal.id for signal in signals.page()[1]] == [late]
    assert signals.get(second).result == "tasks/bike.md@1"


@pytest.mark.parametrize(
    ("offset", "result"), [(-1, None), (1, None), (0, ("tasks/bike.md", 2)), (0, ("tasks/bike.md", 10**30))]
)
def test_an_acknowledgement_needs_a_true_queue_revision_and_result(desk, offset, result):
    signals = desk.canon.signals
    desk.add("bike")
    signal = signals.add("change", "key")
    with pytest.raises(AcknowledgementError):
        signals.acknowledge(signal, signals.revision + offset, SignalResult("accepted", "integrated", result))
    assert signals.get(signal).status == "pending"


def test_a_settled_or_unknown_signal_takes_no_other_result(desk):
    signals = desk.canon.signals
    signal = signals.add("change", "key")
    signals.acknowledge(signal, signals.revision, NO_CHANGE)
    with pytest.raises(AcknowledgementError, match="already accepted"):
        signals.acknowledge(signal, signals.revision, SignalResult("rejected", "unsafe"))
    with pytest.raises(NotFoundError):
        signals.acknowledge("s-none", signals.revision, NO_CHANGE)
