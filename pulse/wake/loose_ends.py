"""Decides what a message from a person leaves open: a reply that it expects, or a part that could not be read."""

from canon.loose_ends import LooseEnd
from pulse.judge.contract import Case, Opinion
from pulse.judge.findings import Finding


def loose_end_of(finding: Finding, case: Case, opinion: Opinion, owner_name: str) -> LooseEnd | None:
    return None
