from datetime import date

import pytest

from tests.judge.scripted import Scripted
from tests.resident import LEASE, at


@pytest.fixture
def judge():
    return Scripted()


@pytest.fixture
def lease(sam, judge):
    """Ana has asked for the lease by Friday, in the thread `t`, and the Task is open."""
    sam.hear("ask", LEASE, thread="t")
    sam.wake(at("09:00"), judge=judge.on("ask", "request", "Send Ana the signed lease", due=date(2026, 3, 6)))
    return sam
