"""`pulse judge`, `why` and `rehearse`."""

import textwrap
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated
from zoneinfo import ZoneInfo

import typer

from adapters.sources.contract import Owner
from pulse.admin.setup import host_zone
from pulse.cli.shared import AsJson, opened, print_json, print_table, progress, say, tell, warn
from pulse.cli.task import task_json
from pulse.clock import in_zone
from pulse.config import zone_name
from pulse.errors import UsageError
from pulse.home import Home
from pulse.language.phrasing import counted, sentence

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

    located = Home.locate()
    home = located if located.config_path.exists() else None
    name = owner or (home.config.owner.name if home else "")
    if not name.strip():
        raise UsageError('Say whose messages they are, as in --owner "Sam Rivera".')
    try:
        zone = ZoneInfo(zone_name(timezone or (home.config.owner.timezone if home else host_zone())))
    except ValueError as error:
        raise UsageError(f"--timezone: {error}.") from None
    now = datetime.now(UTC)
    canon = scratch_canon(lambda: now, home)
    judges = JudgeSelector.without_model(now)
    if home and not embedded:
        judges = JudgeSelector.of(home, canon, now)
        judges.model.settings = judges.model.settings.model_copy(update={"daily_calls": 10**9, "fallback": "wait"})
    with progress("Judging"):
        result = judge_file(
            file, Owner(name, home.config.the_owner.addresses if home else frozenset(), zone), judges, canon
        )
    if result.set_aside and not result.rows:
        raise UsageError(f"{file} holds no message that can be read: {result.set_aside[0]}.")
    for cause in result.set_aside:
        warn(f"{file}: set aside {cause}")
    if as_json:
        print_json(result.rows)
    else:
        rows = [(row.id, row.verdict, f"{row.score:.2f}", row.title, row.due, row.reason) for row in result.rows]
        print_table(["Id", "Verdict", "Score", "Title", "Due", "Reason"], rows, empty="The file holds no message.")


@app.command()
def why(
    subject: Annotated[str, typer.Argument(metavar="ID", help="A Task, a message's key, or a source reference.")],
    fetch: Annotated[
        bool, typer.Option("--fetch", help="Also read the evidence's words again from the source.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Explain a Task, something Pulse said, or why a message led to nothing."""
    from pulse.tasks import why as explaining

    with opened() as (home, canon):
        found = explaining.explain_subject(home, canon, subject)
        for evidence in found.evidence if fetch else ():
            evidence.text = explaining.fetch_text(home, canon, evidence)
    if as_json:
        print_json(found)
        return
    facts = {"Why": sentence(found.reason), "Rule": found.rule, "Wake": found.wake, "Cited by": ", ".join(found.tasks)}
    say(found.title or found.id, *(f"  {label}: {value}" for label, value in facts.items() if value))
    for evidence in found.evidence:
        when = f", sent {evidence.at:%a %d %b %H:%M}" if evidence.at else ""
        say(f"  Evidence: {evidence.ref}{when}", f"    {evidence.verdict or 'unknown'}: {evidence.reason}")
        if evidence.text is not None:
            say(textwrap.indent(evidence.text, "    > ", lambda _: True))
    if found.history:
        say("  History:", *(f"    {line}" for line in found.history))


@app.command()
def rehearse(
    days: Annotated[int, typer.Option(min=1, max=366, help="How far to go back.")] = 30,
    briefs: Annotated[bool, typer.Option("--briefs", help="Print every brief, and not only the last.")] = False,
    model: Annotated[bool, typer.Option("--model", help="Ask your language model, up to one day's cap.")] = False,
    as_json: AsJson = False,
) -> None:
    """See what Pulse would have done with your last month. Nothing is changed or sent."""
    show_rehearsal(Home.locate(), days, briefs=briefs, model=model, as_json=as_json)


def show_rehearsal(home: Home, days: int, *, briefs: bool = False, model: bool = False, as_json: bool = False) -> None:
    from pulse.wake import rehearsal

    if not home.config.sources:
        raise UsageError("There is nothing to rehearse with. Add a source with `pulse source add`.")
    with progress("Rehearsing"):
        result = rehearsal.rehearse(home, days, with_model=model)
    for cause in result.unread:
        warn(cause)
    if as_json:
        print_json(
            {**vars(result), "tasks": [task_json(task) for task in result.tasks], "silences": dict(result.silences)}
        )
        return
    all_briefs = [said for said in result.said if said.kind in ("morning", "evening")]
    left_out = {said.key for said in ([] if briefs else all_briefs[:-1])}
    for said in result.said:
        if said.key not in left_out:
            tell(said.text, label=f"{in_zone(said.at, home.config.zone):%a %d %b %H:%M}  ")
    closed = [f"  {task.title}: {task.resolution}" for task in result.tasks if not task.is_open]
    tell(
        *(["", "Closed by later messages:", *closed] if closed else []),
        "",
        f"In {counted(days, 'day')}, Pulse would have read {counted(result.messages, 'message')} and made "
        f"{counted(len(result.tasks), 'Task')}, of which {len(result.tasks) - len(closed):,} would be open now.",
        f"It would have spoken {counted(len(result.said) - len(all_briefs), 'time')} "
        f"besides {counted(len(all_briefs), 'brief')}.",
        *(["It would have kept silent about:"] if result.silences else []),
        *(f"  {count:>6,}  {reason}" for reason, count in result.silences.most_common()),
        "Nothing was changed or sent.",
    )
