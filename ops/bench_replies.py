"""What a reply costs with 10,000 Tasks, as a child process of the installed `pulse`, in floors."""

import statistics

from bench_wake import FLOOR
from scratch_home import Cost, print_head, print_row, scratch_home, settle

TASKS = 10_000
RUNS = 9
REPLIES = (
    "list",
    "what's on Thursday?",
    "what do I owe Ana?",
    "could you remind me tomorrow at 9 to water plant {}",
    "rappelle-moi vendredi à 15h d'arroser la plante {}",
    "push the lease for flat 70{} to Friday",
    "the rental contract is sorted",
)


def main() -> None:
    with scratch_home() as scratch:
        scratch.add_tasks(TASKS)
        scratch.connect()
        settle()
        scratch.pulse("wake")
        print_head("Reply", "Floors", "CPU", "Memory")
        for reply in REPLIES:
            pairs = [(scratch.pulse("say", reply.format(run)), scratch.measure(*FLOOR)) for run in range(RUNS)]
            floors = statistics.median(said.cpu / floor.cpu for said, floor in pairs)
            cost = Cost.median(said for said, _ in pairs)
            print_row(reply.format(0), f"{floors:.2f}", f"{cost.cpu:.2f} s", f"{cost.megabytes:.0f} MB")


if __name__ == "__main__":
    main()
