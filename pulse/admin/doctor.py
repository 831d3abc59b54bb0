"""Checks every invariant that can be checked at rest. A problem is a broken one; advice is not."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Literal, get_args

from canon.audit import Audit
from canon.errors import StorageError
from canon.store import Canon
from canon.sync import SkippedFiles
from canon.text import one_line
from pulse import schedule
from pulse.admin.channels import channel_findings
from pulse.admin.sources import blind_spots
from pulse.errors import IdentityError, UsageError
from pulse.forget import unfinished
from pulse.home import Home, identity, why_paused
from pulse.language.phrasing import listed, moment_name
from pulse.llm import has_model, model_state
from pulse.log import LOG_NAME
from pulse.schedule import ScheduledJob, Work
from pulse.sources import checked_settings
from pulse.sources.state import source_state
from pulse.timekeeping import Timekeeper

_WAKES_ARE_LATE = timedelta(hours=2)
_WAKES_HAVE_STOPPED = timedelta(days=1)
_REINSTALL = "`pulse schedule install` puts one current schedule in place."


@dataclass(frozen=True, slots=True)
class Diagnosis:
    severity: Literal["problem", "advice"]
    check: str
    message: str


_problem = partial(Diagnosis, "problem")
_advice = partial(Diagnosis, "advice")


def diagnose(home: Home, canon: Canon) -> list[Diagnosis]:
    """Run every check, and return what they find with the problems first."""
    if damage := canon.db.integrity_error():  # Nothing that it says can be trusted, and a write could make it worse.
        return [_problem("database", damage_message(home, one_line(damage)))]
    findings = []
    if home.path.stat().st_mode & 0o077:
        findings.append(_problem("home", f"Other users can open {home.path}. Run `chmod 700` on it."))
    try:
        with canon.db.lock():  # A wake in mid-publish would look like a fault.
            skipped = canon.sync()
            findings += [*_check_vault(canon, skipped), *_check_invariants(home, canon, skipped)]
        findings += _check_identity(home, canon)
    except StorageError as error:
        findings.append(_problem("vault", str(error)))
    findings += [*_check_sources(home, canon), *_check_model(home, canon), *_check_wakes(home, canon)]
    findings += [Diagnosis(severity, "channel", message) for severity, message in channel_findings(home, canon)]
    return sorted(findings, key=lambda finding: finding.severity != "problem")


def damage_message(home: Home, cause: str) -> str:
    fix = "Move it away, then run `pulse register`: your Tasks are rebuilt from the vault."
    loss = "Only history and the conversation are lost, unless you have a backup."
    return f"{home.database_path} is damaged ({cause}). {fix} {loss}"


def _check_vault(canon: Canon, skipped: SkippedFiles) -> Iterator[Diagnosis]:
    if unfinished(canon) is not None:
        yield _problem("forget", "A `pulse forget` was cut short. Run it again to finish it.")
    for path, cause in skipped.unreadable.items():
        yield _problem("file", f"{path} is left alone: {cause}.")
    for path, cause in skipped.copies.items():
        yield _advice("copy", f"{path} is ignored: {cause}. Take what you want from it, then delete it.")
    for record in canon.index.present():
        if record.problem:
            yield _problem("file", f"{record.path} is left alone until you mend it: {record.problem}.")
        elif record.overlap == record.revision:
            advice = f"`pulse history {record.path}` shows both; your next edit clears this."
            yield _problem("overlap", f"You and Pulse changed the same lines of {record.path}, and yours won. {advice}")
        elif record.kind == "note" and record.path.casefold().startswith("tasks/"):
            advice = "To make it one, give it `status: todo` as frontmatter."
            yield _advice("file", f"{record.path} is not a Task. {advice}")
    for record in canon.index.missing_open_tasks():
        yield _advice("missing", f"{record.path} is missing. Its Task is dropped unless it is back within a day.")


def _check_identity(home: Home, canon: Canon) -> Iterator[Diagnosis]:
    try:
        resident = identity.resident_id(home)
        identity.prove_place(home)
        identity.prove(canon, resident)
    except IdentityError as error:
        yield _problem("identity", str(error))


def _check_invariants(home: Home, canon: Canon, skipped: SkippedFiles) -> Iterator[Diagnosis]:
    fix = f"If it says the same, please report this as a bug, with {home.path / LOG_NAME}."
    for breach in Audit(canon, skipped).breaches():
        yield _problem("invariant", f"{breach}. Run `pulse doctor` again. {fix}")


def _check_sources(home: Home, canon: Canon) -> Iterator[Diagnosis]:
    if not home.config.sources:
        yield _advice("source", "There are no sources. Add one, as in `pulse source add mail maildir path=~/Maildir`.")
    for name, entry in home.config.sources.items():
        try:
            checked_settings(entry)
        except UsageError as error:
            yield _problem("source", f"{name} in {home.config_path}: {error}")
            continue
        if incident := source_state(canon, name, entry.kind).incident:
            yield _problem("source", f"{name} cannot be read: {incident.failure.cause}. {incident.failure.fix}")
        for spot in blind_spots(home, canon, name):
            finding = _problem if spot.loses_mail else _advice
            yield finding("source", f"{name}: {spot.explanation}")
        for receipt in canon.receipts.since(name, home.clock() - timedelta(days=1)):
            for cause in receipt.details.get("causes", []):
                yield _advice("set aside", f"{name} set aside {cause}.")


def _check_wakes(home: Home, canon: Canon) -> Iterator[Diagnosis]:
    installed = schedule.installed(home)
    job = ScheduledJob.of(home, "wake")
    yield from _check_switched_off(home)
    if not installed:
        yield _advice("schedule", schedule.NOT_INSTALLED)
    elif len(installed) > 1:
        yield _advice("schedule", f"{listed(list(installed))} both wake Pulse. {_REINSTALL}")
    elif all(job.name in text and Path(job.command[0]).parent.as_posix() not in text for text in installed.values()):
        yield _advice("schedule", f"The schedule runs another installation of Pulse. {_REINSTALL}")
    last, now = canon.wakes.last_at(), home.clock()
    if Timekeeper(canon).drift:
        fix = "Set it or, if it is right, run `pulse resume`. The next wake then goes by it."
        yield _problem("clock", f"Pulse doubts this machine's clock, and gives no briefs. {fix}")
    elif notice := why_paused(home):
        yield _advice("pause", notice)
    elif last and now - last > _WAKES_ARE_LATE:
        message = f"Wakes have stopped: none has finished since {moment_name(last, now, home.config.zone)}."
        fix = "Run `pulse wake` to see whether one can, and `pulse schedule show` for what should start it."
        # A few hours may be a machine that slept, but a schedule catches up within a day.
        finding = _problem if installed and now - last > _WAKES_HAVE_STOPPED else _advice
        yield finding("schedule", f"{message} {fix}")


def _check_switched_off(home: Home) -> Iterator[Diagnosis]:
    for work in get_args(Work):
        if (written := schedule.written(home, work)) and not schedule.installed(home, work):
            cause = f"The {work} job is written for {listed(list(written))}, which says that it does not run it."
            yield _problem("schedule", f"{cause} Run `pulse schedule install --job {work}`, or remove it.")


def _check_model(home: Home, canon: Canon) -> Iterator[Diagnosis]:
    if has_model(home) and (incident := model_state(canon, home.today()).incident):
        failure = incident.failure
        yield _problem("model", f"The language model cannot be used: {failure.cause}. {failure.fix}")
