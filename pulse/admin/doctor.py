"""Checks every invariant that can be checked at rest. A problem is a broken one; advice is not."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Literal

from canon.audit import Audit
from canon.errors import StorageError
from canon.store import Canon
from canon.sync import SkippedFiles
from canon.text import one_line
from pulse import schedule
from pulse.admin.channels import channel_findings
from pulse.errors import IdentityError, UsageError
from pulse.forget import unfinished
from pulse.home import Home, identity, paused
from pulse.language.phrasing import listed, moment_name
from pulse.llm import model_state
from pulse.schedule import ScheduledJob
from pulse.sources import checked_settings
from pulse.sources.state import source_state

_WAKES_ARE_LATE = timedelta(hours=2)
_WAKES_HAVE_STOPPED = timedelta(days=1)
_REINSTALL = "`pulse schedule install` puts one current schedule in place."


@dataclass(frozen=True, slots=True)
class Diagnosis:
    severity: Literal["problem", "advice"]
    check: str
    message: str


def diagnose(home: Home, canon: Canon) -> list[Diagnosis]:
    if damage := canon.db.damage():  # Nothing that it says can be trusted, and a write could make it worse.
        return [Diagnosis("problem", "database", damaged(home, one_line(damage)))]
    findings = list(_home(home))
    try:
        with canon.db.lock():  # A wake in mid-publish would look like a fault.
            strays = canon.sync()
            findings += [*_vault(canon, strays), *_invariants(canon, strays)]
        findings += _identity(home, canon)
    except StorageError as error:
        findings.append(Diagnosis("problem", "vault", str(error)))
    findings += [*_sources(home, canon), *_model(home, canon), *_wakes(home, canon)]
    findings += [Diagnosis(severity, "channel", message) for severity, message in channel_findings(home, canon)]
    return sorted(findings, key=lambda finding: finding.severity != "problem")


def damaged(home: Home, cause: str) -> str:
    return (
        f"{home.database_path} is damaged ({cause}). Move it away, then run `pulse register`: your Tasks are rebuilt "
        "from the vault. Only history and the conversation are lost, unless you have a backup."
    )


def _home(home: Home) -> Iterator[Diagnosis]:
    if home.path.stat().st_mode & 0o077:
        yield Diagnosis("problem", "home", f"Other users can open {home.path}. Run `chmod 700` on it.")


def _vault(canon: Canon, strays: SkippedFiles) -> Iterator[Diagnosis]:
    if unfinished(canon) is not None:
        yield Diagnosis("problem", "forget", "A `pulse forget` was cut short. Run it again to finish it.")
    for path, cause in strays.unreadable.items():
        yield Diagnosis("problem", "file", f"{path} is left alone: {cause}.")
    for path, cause in strays.copies.items():
        yield Diagnosis("advice", "copy", f"{path} is ignored: {cause}. Take what you want from it, then delete it.")
    for record in canon.index.present():
        if record.problem:
            yield Diagnosis("problem", "file", f"{record.path} is left alone until you mend it: {record.problem}.")
        elif record.overlap == record.revision:
            advice = f"`pulse history {record.path}` shows both; your next edit clears this."
            yield Diagnosis(
                "problem", "overlap", f"You and Pulse changed the same lines of {record.path}, and yours won. {advice}"
            )
        elif record.kind == "note" and record.path.casefold().startswith("tasks/"):
            yield Diagnosis(
                "advice", "file", f"{record.path} is not a Task. To make it one, give it `status: todo` as frontmatter."
            )
    for record in canon.index.missing_open_tasks():
        yield Diagnosis(
            "advice", "missing", f"{record.path} is missing. Its Task is dropped unless it is back within a day."
        )


def _identity(home: Home, canon: Canon) -> Iterator[Diagnosis]:
    try:
        resident = identity.resident_id(home)
        identity.prove_place(home)
        identity.prove(canon, resident)
    except IdentityError as error:
        yield Diagnosis("problem", "identity", str(error))


def _invariants(canon: Canon, strays: SkippedFiles) -> Iterator[Diagnosis]:
    for breach in Audit(canon, strays).breaches():
        fix = "Run `pulse doctor` again. If it says the same, please report this as a bug."
        yield Diagnosis("problem", "invariant", f"{breach}. {fix}")


def _sources(home: Home, canon: Canon) -> Iterator[Diagnosis]:
    config = home.config
    if not config.sources:
        yield Diagnosis(
            "advice", "source", "There are no sources. Add one, as in `pulse source add mail maildir path=~/Maildir`."
        )
    for name, entry in config.sources.items():
        try:
            checked_settings(entry)
        except UsageError as error:
            yield Diagnosis("problem", "source", f"{name} in {home.config_path}: {error}")
            continue
        if incident := source_state(canon, name, entry.kind).incident:
            yield Diagnosis(
                "problem", "source", f"{name} cannot be read: {incident.failure.cause}. {incident.failure.fix}"
            )
        for receipt in canon.receipts.since(name, home.clock() - timedelta(days=1)):
            for cause in receipt.details.get("causes", []):
                yield Diagnosis("advice", "set aside", f"{name} set aside {cause}.")


def _wakes(home: Home, canon: Canon) -> Iterator[Diagnosis]:
    last, now, installed = canon.wakes.last_at(), home.clock(), schedule.installed(home)
    job = ScheduledJob.waking(home)
    if not installed:
        yield Diagnosis("advice", "schedule", schedule.NOT_INSTALLED)
    elif len(installed) > 1:
        yield Diagnosis("advice", "schedule", f"{listed(list(installed))} both wake Pulse. {_REINSTALL}")
    elif all(job.name in text and Path(job.command[0]).parent.as_posix() not in text for text in installed.values()):
        yield Diagnosis("advice", "schedule", f"The schedule runs another installation of Pulse. {_REINSTALL}")
    if notice := paused(home):
        yield Diagnosis("advice", "pause", notice)
    elif last and now - last > _WAKES_ARE_LATE:
        # A few hours may be a machine that slept, but a schedule catches up within a day.
        stopped = installed and now - last > _WAKES_HAVE_STOPPED
        message = f"Wakes have stopped: none has finished since {moment_name(last, now, home.config.zone)}."
        fix = "Run `pulse wake` to see whether one can, and `pulse schedule show` for what should start it."
        yield Diagnosis("problem" if stopped else "advice", "schedule", f"{message} {fix}")


def _model(home: Home, canon: Canon) -> Iterator[Diagnosis]:
    if home.config.judge.kind != "embedded" and (incident := model_state(canon, home.today()).incident):
        failure = incident.failure
        yield Diagnosis("problem", "model", f"The language model cannot be used: {failure.cause}. {failure.fix}")
