import gc
import os
from pathlib import Path

import pytest
from hypothesis import settings

from tests.resident import Resident

SLOW = (
    "proof/",
    "test_demo.py::test_every_wake",
    "hands/",
    "cli/test_backup.py",
    "cli/test_guide.py",
    "memory/test_forget_in_git.py",
    "sources/test_imap",
    "tend/test_git.py",
    "tend/test_run.py",
    "wake/test_processes.py",
)
"""These simulate, replay, kill processes, or drive other programs. `make test-slow` runs them."""

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def public_data():
    """Public sample files that may lie beside the checkout. They are other people's, so they are not in it."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public sample data is not beside this checkout")
    return folder


@pytest.fixture(scope="session")
def first_sam(tmp_path_factory):
    return Resident(tmp_path_factory.mktemp("sam"))


@pytest.fixture
def sam(first_sam, tmp_path, monkeypatch):
    """A registered resident with no sources, at 05:00 on Monday 2 March 2026."""
    monkeypatch.delenv("PULSE_RESIDENT_ID", raising=False)
    return first_sam.copied_to(tmp_path)


def pytest_xdist_auto_num_workers():
    """One more than there are cores, since tests also wait for disks, servers and child processes."""
    return len(os.sched_getaffinity(0)) + 1 if hasattr(os, "sched_getaffinity") else None


@pytest.hookimpl(tryfirst=True)  # Before `-m` picks by marker.
def pytest_collection_modifyitems(items):
    for item in items:
        if item.nodeid.removeprefix("tests/").startswith(SLOW):
            item.add_marker("slow")


def pytest_collection_finish():
    """Spare the garbage collector the collected tests and their modules, which live until the end."""
    gc.freeze()
