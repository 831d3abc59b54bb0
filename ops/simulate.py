"""Seeded lives of real wakes, with every kind of trouble, held to every invariant. Exits with 1 if one breaks."""

import argparse
import os
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from tests.proof.sabotage import SABOTAGE
from tests.proof.simulation import Report, live
from tests.proof.world import IN_MEMORY


def options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--wakes", type=int, default=100_000, help="in all")
    parser.add_argument("--life", type=int, default=2000, help="wakes in one life; 2,000 are about two months")
    parser.add_argument("--seed", type=int, default=1, help="of the first life; the others count on from it")
    parser.add_argument("--pace", type=float, default=1, help="multiplies how often things happen")
    parser.add_argument("--replays", type=int, default=2, help="of every 250 wakes, the most eventful first")
    parser.add_argument("--jobs", type=int, default=1, help="processes")
    parser.add_argument("--break", dest="guard", choices=SABOTAGE, help="a guard to break, to see it caught")
    parser.add_argument("--keep", type=Path, help="a folder in which to leave each life's home and vault")
    return parser.parse_args()


def one_life(given: argparse.Namespace, seed: int) -> Report:
    broken = SABOTAGE[given.guard][1]() if given.guard else nullcontext()
    with broken, tempfile.TemporaryDirectory(dir=IN_MEMORY) as scratch:
        root = Path(tempfile.mkdtemp(prefix=f"seed-{seed}-", dir=given.keep or scratch)).absolute()
        return live(root, seed, min(given.life, given.wakes), pace=given.pace, replays=given.replays)


def main() -> int:
    given, tally, failed = options(), Counter[str](), 0
    seeds = range(given.seed, given.seed - (-given.wakes // given.life))
    with ProcessPoolExecutor(given.jobs) as pool:
        for report in pool.map(partial(one_life, given), seeds):
            tally += report.tally
            failed += bool(report.failures)
            print(f"seed {report.seed}: {report.tally['wakes']:,} wakes, {report.tally['days']} days", flush=True)
            for failure in report.failures[:5]:
                print(f"  FAILED {failure}", flush=True)
    cpu = sum(os.times()[:4])
    print(", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in sorted(tally.items())))
    print(f"{failed} of {len(seeds)} lives failed. {cpu:.0f} s of CPU, {1000 * cpu / tally['wakes']:.1f} ms a wake.")
    if failed:
        print("To see one again, give the same options with its --seed, and --wakes no larger than --life.")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
