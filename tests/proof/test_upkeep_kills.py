"""A thin slice of the kill sweep of upkeep. `ops/kill_sweep.py` tries every step."""

import shutil

import pytest

from tests.proof.upkeep_kills import sweep

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")


# The first kill falls once the inbox is filed, and the other between the renames of the home and of the vault.
@pytest.mark.parametrize(("scene", "step"), [("tend", 33), ("restore_then_forget", 26)])
def test_the_next_run_finishes_a_killed_one(tmp_path, scene, step):
    report = sweep(tmp_path, step, scene, every=1000)
    assert report.failures == [] and report.tally
