"""Words what a rehearsal passed over, for `pulse rehearse`."""

from collections.abc import Iterator, Sequence

from pulse.language.phrasing import counted
from pulse.wake.passed_over import BulkSender, PassedOver

_MOST_DIRECT, _MOST_OTHERS, _MOST_SENDERS = 15, 5, 8
_IN_BRIEFS = {
    "unanswered": "in the briefs as unanswered",
    "unread": "in the briefs as unread",
    "deadline": "in the briefs as a deadline",
}
_USUAL_REASON = "it holds no request, promise or acceptance for you"


def passed_over_lines(passed: Sequence[PassedOver], bulk: Sequence[BulkSender], *, everything: bool) -> Iterator[str]:
    """List what led to nothing. Unless `everything` is asked for, only the top of each part."""
    direct = _message_rows([row for row in passed if row.direct])
    others = _message_rows([row for row in passed if not row.direct])
    parts = (
        ("Passed over, of what people wrote to you, with the likeliest misses first:", direct, _MOST_DIRECT),
        ("Passed over, of what you got on copy or in a group:", others, _MOST_OTHERS),
        ("Passed over as bulk, by sender:", list(map(_bulk_row, bulk)), _MOST_SENDERS),
    )
    for heading, rows, most in parts:
        shown = rows if everything else rows[:most]
        if shown:
            yield from ("", heading, *shown)
        if len(shown) < len(rows):
            yield f"  And {len(rows) - len(shown):,} more, which `pulse rehearse --all` lists."


def _message_rows(passed: list[PassedOver]) -> list[str]:
    """Word one row for each sender and subject, at the place of its likeliest message."""
    alike: dict[tuple[str, str], list[PassedOver]] = {}
    for row in passed:
        alike.setdefault((row.sender, row.subject), []).append(row)
    return list(map(_message_row, alike.values()))


def _message_row(rows: list[PassedOver]) -> str:
    first = rows[0]
    remarks = ["no ask found" if first.reason == _USUAL_REASON else first.reason]
    if len(rows) > 1:
        remarks.append(counted(len(rows), "message"))
    if in_briefs := next((row.in_briefs for row in rows if row.in_briefs), None):
        remarks.append(_IN_BRIEFS[in_briefs])
    elif first.answered:
        remarks.append("you answered")
    return f"  {first.at:%a %d %b}  {first.sender}: {first.subject}  [{'; '.join(remarks)}]"


def _bulk_row(row: BulkSender) -> str:
    remark = f"  [{counted(row.deadlines, 'deadline')} in the briefs]" if row.deadlines else ""
    return f"  {row.count:>10,}  {row.sender}: {row.subject}{remark}"
