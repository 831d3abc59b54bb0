import pytest

from tests.replies.busy_week import busy_week
from tests.replies.talk import Talk
from tests.resident import at


@pytest.fixture
def talk(sam):
    """The morning brief has gone out."""
    sam.wake(at("08:00"))
    return Talk(sam)


@pytest.fixture
def lease(talk):
    """The last thing said is the notice of one Task, due on Friday."""
    talk.asks(("Ana Silva", "Send Ana the signed lease", 6))
    return talk


@pytest.fixture
def three(talk):
    """The last thing said is three notices."""
    talk.asks(
        ("Ana Silva", "Send Ana the signed lease", 6),
        ("Bo Lind", "Review the grant budget", 5),
        ("Cy Okafor", "Book the grant dinner", None),
    )
    return talk


@pytest.fixture(scope="session")
def week_as_built(tmp_path_factory):
    return busy_week(tmp_path_factory.mktemp("week"))


@pytest.fixture
def week(week_as_built, tmp_path):
    """Tuesday morning, with eight Tasks, two waits and four meetings. Its sources are shared, so leave them alone."""
    return Talk(week_as_built.copied_to(tmp_path / "week"))
