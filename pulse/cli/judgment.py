"""`pulse judge`, `why` and `rehearse`."""

import textwrap
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from zoneinfo import ZoneInfo

import typer

from adapters.sources.contract import Owner
from pulse.admin.setup import host_zone
from pulse.cli.shared import AsJson, echo, echo_prose, home_if_any, opened, output_table, print_json, progress, warn
from pulse.cli.task import task_json
from pulse.clock import in_zone
from pulse.config import zone_name
from pulse.errors import UsageError
from pulse.home import Home
from pulse.language.phrasing import counted, sentence

if TYPE_CHECKING:
    from pulse.tasks.why import Explanation

app = typer.Typer()


@app.command()
def judge(
    file: Annotated[Path, typer.Argument(help="Messages in the jsonl source's format.")],
    owner: Annotated[
        str | None, typer.Option(help="Whose messages they are. The default is this home's owner.")
    ] = None,
    timezone: Annotated[str | None, typer.Option(help="In which “tomorrow” is counted.")] = None,
    embedded: Annotated[bool, typer.Option("--embedded", help="Do not use this home's language model.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show what the judge and the gate make of each message in a file. It needs no home and writes nothing."""
    from pulse.judge.selector import JudgeSelector
    from pulse.sources import scratch_canon
    from pulse.wake.rehearsal import judge_file

    home = home_if_any()
    recipient = _owner_of(home, owner, timezone)
    now = datetime.now(UTC)
    canon = scratch_canon(lambda: now, home)
    judges = JudgeSelector.without_model(now)
    if home and not embedded:
        judges = JudgeSelector.of(home, canon, now)
        # The model alone is on trial, so neither its cap nor the embedded judge may step in.
        judges.model.settings = judges.model.settings.model_copy(update={"daily_calls": 10**9, "fallback": "wait"})
    with progress("Judging"):
        result = judge_file(file, recipient, judges, canon)
    if result.set_aside and not result.rows:
        raise UsageError(f"{file} holds no message that can be read: {result.set_aside[0]}.")
    for cause in result.set_aside:
        warn(f"{file}: set aside {cause}")
    rows = [(row.id, row.verdict, f"{row.score:.2f}", row.title, row.due, row.reason) for row in result.rows]
    headings = ["Id", "Verdict", "Score", "Title", "Due", "Reason"]
    output_table(as_json, result.rows, headings, rows, empty="The file holds no message.")


@app.command()
def why(
    subject: Annotated[
        str, typer.Argument(metavar="ID", help="A Task, a person's name, a message's key, or a source reference.")
    ],
    fetch: Annotated[
        bool, typer.Option("--fetch", help="Also read the evidence's words again from the source.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Explain a Task, something Pulse said, what became of a person's messages, or why one led to nothing."""
    from pulse.tasks.why import explain_subject, fetch_words

    with opened() as (home, canon):
        found = explain_subject(home, canon, subject)
        if fetch:
            for evidence in found.evidence:
                fetch_words(home, canon, evidence)
    if as_json:
        print_json(found)
        return
    if found.kind == "person":
        echo(*_person_lines(found))
        return
    facts = {"Why": sentence(found.reason), "Rule": found.rule, "Wake": found.wake, "Cited by": ", ".join(found.tasks)}
    echo(found.title or found.id, *(f"  {label}: {value}" for label, value in facts.items() if value))
    for evidence in found.evidence:
        when = f", sent {evidence.at:%a %d %b %H:%M}" if evidence.at else ""
        echo(f"  Evidence: {evidence.ref}{when}", f"    {evidence.verdict or 'unknown'}: {evidence.reason}")
        if evidence.text is not None:
            echo(textwrap.indent(evidence.text, "    > ", lambda _: True))
    if found.history:
        echo("  History:", *(f"    {line}" for line in found.history))


@app.command()
def rehearse(
    days: Annotated[int, typer.Option(min=1, max=366, help="How far to go back.")] = 30,
    briefs: Annotated[bool, typer.Option("--briefs", help="Print every brief, and not only the last.")] = False,
    everything: Annotated[bool, typer.Option("--all", help="List every message that was passed over.")] = False,
    model: Annotated[bool, typer.Option("--model", help="Ask your language model, up to one day's cap.")] = False,
    as_json: AsJson = False,
) -> None:
    """See what Pulse would have done with your last month. Nothing is changed or sent."""
    from pulse.cli.passed_over import passed_over_lines
    from pulse.wake import rehearsal

    home = Home.locate()
    if not home.config.sources:
        raise UsageError("There is nothing to rehearse with. Add a source with `pulse source add`.")
    with progress("Rehearsing"):
        result = rehearsal.rehearse(home, days, with_model=model)
    for cause in result.unread:
        warn(cause)
    if as_json:
        print_json({**vars(result), "tasks": list(map(task_json, result.tasks)), "silences": dict(result.silences)})
        return
    brief_keys = [message.key for message in result.said if message.kind in ("morning", "evening")]
    for message in result.said:
        if briefs or message.key not in brief_keys[:-1]:
            echo_prose(message.text, label=f"{in_zone(message.at, home.config.zone):%a %d %b %H:%M}  ")
    closed = [f"  {task.title}: {task.resolution}" for task in result.tasks if not task.is_open]
    if closed:
        echo_prose("\nClosed by later messages:", *closed)
    if lines := list(passed_over_lines(result.passed_over, result.bulk, everything=everything)):
        echo_prose(*lines)
    echo_prose(
        f"\nIn {counted(days, 'day')}, Pulse would have read {counted(result.messages, 'message')} and made "
        f"{counted(len(result.tasks), 'Task')}, of which {len(result.tasks) - len(closed):,} would be open now.",
        f"It would have spoken {counted(len(result.said) - len(brief_keys), 'time')} "
        f"besides {counted(len(brief_keys), 'brief')}.",
    )
    if silences := [f"  {count:>6,}  {reason}" for reason, count in result.silences.most_common()]:
        echo_prose("It would have kept silent about:", *silences)
    echo_prose("Nothing was changed or sent.")


def _person_lines(found: "Explanation") -> Iterator[str]:
    yield f"{found.title}: {sentence(found.reason)}"
    yield from (f"  {line}" for line in found.open)
    yield "Latest messages:" if found.evidence else "No wake has read a message from them or to them."
    for evidence in found.evidence:
        whom = f"You to {evidence.person}" if evidence.from_owner else evidence.person
        about = f": {evidence.subject}" if evidence.subject else ""
        yield f"  {evidence.at:%a %d %b %H:%M}  {whom}{about}  {evidence.ref}"
        tasks = f" [{', '.join(evidence.tasks)}]" if evidence.tasks else ""
        loose = f"; {evidence.loose_end}" if evidence.loose_end else ""
        yield f"    {evidence.verdict}: {evidence.reason}{tasks}{loose}"
        if evidence.text:
            yield textwrap.indent(evidence.text, "    > ", lambda _: True)


def _owner_of(home: Home | None, name: str | None, timezone: str | None) -> Owner:
    """Return whose messages are judged. The home fills in what the flags leave out."""
    addresses: frozenset[str] = frozenset()
    if home:
        name = name or home.config.owner.name
        timezone = timezone or home.config.owner.timezone
        addresses = home.config.the_owner.addresses
    if not name or name.isspace():
        raise UsageError('Say whose messages they are, as in --owner "Sam Rivera".')
    try:
        return Owner(name, addresses, ZoneInfo(zone_name(timezone or host_zone())))
    except ValueError as error:
        raise UsageError(f"--timezone: {error}.") from None
