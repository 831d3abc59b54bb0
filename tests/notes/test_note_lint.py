import json
import shlex
from pathlib import Path

import pytest
import yaml

from pulse.notes.lint import lint
from pulse.notes.provenance import why_placeholder
from tests.notes.samples import ATLAS, TODAY, entity, entry

PEOPLE = "- **people:** [[Ana Silva]]"


@pytest.mark.parametrize(
    ("text", "rule", "severity", "line"),
    [
        ("---\ntags: [big-deal]\n---\n## Log\n", "has-state", "hard", 1),
        ("---\ntype: org\n---\n## State\n```\n## Log\n```\n", "has-log", "hard", 1),
        (ATLAS.replace("people", "budget"), "state-sources", "hard", 12),
        (ATLAS.replace("- **src:** `gmail://aa11`\n", ""), "log-sources", "hard", 16),
        (ATLAS.replace("stage: 4-proposal", "stage: 3-demo"), "cache-drift", "hard", 3),
        (ATLAS + entry("2026-02-09", "Later."), "log-order", "hard", 21),
        (ATLAS + "## Log\n", "duplicate-log", "hard", 20),
        (ATLAS + "## History\n## History\n", "duplicate-log", "hard", 21),
        (ATLAS.replace(PEOPLE, f"{PEOPLE}\n- **People:** Bo"), "duplicate-key", "hard", 13),
        (ATLAS.replace("type: deal", "type: [deal"), "unreadable", "hard", 1),
        (ATLAS.replace("\n---\n", "\n"), "unreadable", "hard", 1),
        (ATLAS.replace("\n", "\r"), "unreadable", "hard", 1),
        (ATLAS.replace("src: `gmail://aa11`", "src: frontmatter"), "needs-upgrade", "soft", 11),
        (ATLAS.replace("· score", "· src: `tg://1/2` · score"), "double-src", "soft", 11),
        (ATLAS.replace("Sent.", "Sent to Bo."), "mentions", "soft", 18),
        (ATLAS.replace("stage: 4-proposal\n", ""), "missing-mirror", "soft", 10),
        (ATLAS.replace("stage: 4", "follow_up: 2026-04-01\nstage: 4"), "missing-mirror", "soft", 3),
        (ATLAS + "- **fact-scores:** `term=7.0(state_log)`, `mood=4.0(log_only)`", "unpromoted", "soft", 20),
        (entity(next_action="Call by 27 Feb"), "stale-next-action", "soft", 8),
        (entity(follow_up="03/04/2026"), "unclear-date", "soft", 8),
        (ATLAS.replace("### 2026-02-01", "### 01/02/2026"), "unclear-date", "soft", 16),
    ],
    ids=lambda value: str(value)[:20],
)
def test_each_fault_is_found_alone_on_its_line(text, rule, severity, line):
    found = lint(text, today=TODAY, known={"bo": "Bo"})
    assert [(finding.rule, finding.severity, finding.line) for finding in found] == [(rule, severity, line)]


def test_sound_notes_and_other_notes_pass():
    joined = ATLAS.replace("src: `gmail://aa11`", "src: `gmail://aa11` + `obsidian://Docs/Terms#Price`")
    for text in (ATLAS, joined, ATLAS.replace("## State", "## Log\nEarly.\n## State"), "---\nA rule, then prose.\n"):
        assert lint(text, today=TODAY) == []


def test_placeholders_are_told_from_references():
    made_up = """vadimgest://telegram/mira_2026-02-11_reply vadimgest://signal/jon_2026-02-11_rent
        signal://jon-doe/2026-02-11 vadimgest://telegram/5550001_13:51 vadimgest://telegram/mira-k_100212
        vadimgest://signal/0f8fad5b-d9cb-469f-a165-000000000001 somewhere"""
    real = """vadimgest://telegram/-5550001_100212 tg://1/2 owner-said://2026-02-11 executor://2026-02-11 gmail://18e4
        vadimgest://signal/0f8fad5b-d9cb-469f-a165-70867728950e hlopya://2026-02-11-atlas obsidian://daily/2026-02-11"""
    assert [source for source in (made_up + " " + real).split() if why_placeholder(source)] == made_up.split()


def test_lint_needs_no_home_and_goes_on_past_unreadable_notes(sam, tmp_path):
    sam.note("a/Latin.md", "---\ntype: person\n---\nZoë".encode("latin-1"))
    sam.note("b/Atlas.md", ATLAS.replace("Sent.", "Sent to Bo."))
    sam.note("c/Bo.md", entity())

    def run(*args, code):
        return sam.run("notes", "lint", "--vault", sam.vault, *args, code=code, PULSE_HOME=str(tmp_path / "none"))

    rows = json.loads(run("--json", code=1).out)
    assert [[finding["rule"] for finding in row["findings"]] for row in rows] == [["unreadable"], ["mentions"], []]
    assert "b/Atlas.md:18: soft mentions" in run("--glob", "B/**/*.md", code=0).out
    run("b/Atlas.md", "--fail-on", "ANY", code=1)
    run("--fail-on", "none", code=0)
    for wrong in (("--glob", "d/*"), ("nothing.md",), ("--vault", tmp_path / "gone")):
        run(*wrong, code=2)
    assert not (tmp_path / "none").exists()


def test_the_hook_checks_only_the_files_that_it_is_given(sam, monkeypatch):
    [hook] = yaml.safe_load((Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text())
    sam.note("Good.md", ATLAS)
    sam.note("Bad.md", "---\ntype: person\n---\n")
    monkeypatch.chdir(sam.vault)
    sam.run(*shlex.split(hook["entry"])[1:], "Good.md", "MIND.md")
    assert "Bad.md:1: hard has-state" in sam.run(*shlex.split(hook["entry"])[1:], "Bad.md", code=1).out


def test_the_types_are_a_setting(sam):
    sam.note("Rex.md", "---\ntags: ['#Pet']\n---\n")
    sam.run("notes", "lint")
    sam.run("config", "set", "notes.types", "person, pet")
    sam.run("notes", "lint", code=1)
    sam.run("notes", "migrate", "--apply")
    sam.run("notes", "lint")
