"""The judge that needs no language model: layout makes runs, runs make passages, and passages make threads."""

from collections.abc import Sequence

from adapters.models import ModelError
from pulse.errors import PulseError
from pulse.journal.section import JournalEntry
from pulse.journal.tagging import EntryGroup


def judge(entries: Sequence[JournalEntry]) -> list[EntryGroup]:
    """Group entries into threads. A line of unrelated concerns is a thread of its own. Raises PulseError."""
    try:
        return _groups(entries)
    except ModelError as error:
        raise PulseError(f"{error.cause} {error.fix}") from None


def _groups(entries: Sequence[JournalEntry]) -> list[EntryGroup]:
    # These load numpy, which a journal with nothing new does not need.
    from pulse.journal.going_on import goes_on, joined_runs
    from pulse.journal.layout import runs_of
    from pulse.journal.lists import is_multi
    from pulse.journal.passage import JournalPassage, as_one
    from pulse.journal.threads import threads_of

    multi, runs = [], []
    for run in runs_of(entries):
        if is_multi(entries[run[0]]):
            multi.append(EntryGroup(run, multi=True))
        else:
            runs.append(JournalPassage(run, entries))
    passages = [as_one(joined, entries) for joined in joined_runs(runs, goes_on)]
    return multi + [EntryGroup(members) for members in threads_of(passages)]
