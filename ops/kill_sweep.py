"""SIGKILLs a real process before each durable step of a wake, a reply or upkeep. Exits with 1 if that does harm."""

import argparse
import sys
import tempfile
from collections import Counter
from itertools import count, cycle
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from tests.proof import kills, upkeep_kills
from tests.proof.world import IN_MEMORY

SWEEPS = {scene: module.sweep for module in (kills, upkeep_kills) for scene in module.SCENES}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--kills", type=int, default=1000, help="at least; every scene runs, and to its end")
    parser.add_argument("--seed", type=int, default=1, help="of the life before the first scene; the others count on")
    parser.add_argument("--scene", choices=SWEEPS, help="only this one")
    parser.add_argument("--every", type=int, default=1, help="try only every so many steps")
    given, tally, failures = parser.parse_args(), Counter[str](), 0
    scenes = [given.scene] if given.scene else list(SWEEPS)
    for seed, scene in zip(count(given.seed), cycle(scenes)):
        with tempfile.TemporaryDirectory(dir=IN_MEMORY) as scratch:
            report = SWEEPS[scene](Path(scratch), seed, scene, every=given.every)
        tally += report.tally
        failures += len(report.failures)
        print(f"seed {seed}, {scene}: {report.tally.total()} kills", *report.failures, sep="\n  FAILED ", flush=True)
        if tally.total() >= given.kills and seed - given.seed + 1 >= len(scenes):
            break
    steps = ", ".join(f"{number} {step}" for step, number in tally.most_common())
    print(f"{tally.total()} kills ({steps}), {failures} failures.")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
