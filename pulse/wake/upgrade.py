"""Brings a recording of an earlier format up to date. It works on plain JSON, before that is validated."""

from typing import Any, get_args

from canon.kinds import as_list
from canon.markdown.document import Document
from canon.migrations import upgrade_model_failure, upgraded_state
from pulse.judge.contract import AnswerKind, UpdateKind
from pulse.judge.gate import UNSURE
from pulse.language.tokens import shared_ratio

Json = dict[str, Any]


def upgrade_recording(recording: Json) -> None:
    while recording["version"] in _STEPS:
        _STEPS[recording["version"]](recording)
        recording["version"] += 1


def _from_version_1(recording: Json) -> None:
    documents = map(Document, dict(recording["effects"].get("changes", ())).values())
    written = [document for document in documents if document.fields.get("evidence") and document.fields.get("id")]
    for _, result in recording.get("readings", ()):
        if (result.get("judge") or {}).get("failure"):
            upgrade_model_failure(result["judge"])
        for finding in result.get("findings", ()):
            finding["is_copy"] = finding.get("screened") == "the same message was read before"
            _name_tasks(finding, written)
    for row in (recording.get("canon") or {}).get("state", ()):
        if row["value"]:
            row["value"] = upgraded_state(row["space"], row["value"])


def _name_tasks(finding: Json, written: list[Document]) -> None:
    """Give each claim the Task that it acted on, which version 1 shows only in the recorded changes."""
    citing = [task for task in written if finding["ref"] in as_list(task.fields["evidence"])]
    created = [task for task in citing if as_list(task.fields["evidence"])[0] == finding["ref"]]
    changed = [task for task in citing if task not in created]
    for claim in finding.get("claims", ()):
        is_update = claim["kind"] in (*get_args(UpdateKind), *get_args(AnswerKind))
        is_own_task = any(task.title == claim["title"] for task in created)
        if changed and not is_own_task and (is_update or claim["confidence"] >= UNSURE):
            meant = max(changed, key=lambda task: shared_ratio(claim["title"], task.title or "", claim.get("person")))
            claim["task"] = str(meant.fields["id"])


_STEPS = {1: _from_version_1}
