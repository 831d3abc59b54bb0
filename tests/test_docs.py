import re
from pathlib import Path

import pytest
from typer.main import get_command

from adapters.sources import KINDS
from pulse.cli import build_app
from pulse.config import Config

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]


def commands(group, prefix="pulse"):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{prefix} {name}")
        else:
            yield f"{prefix} {name}", command


def test_every_command_and_flag_is_documented():
    page = (ROOT / "docs/commands.md").read_text()
    for name, command in commands(get_command(build_app())):
        [row] = [line for line in page.splitlines() if re.match(rf"\| `{name}[ `]", line)]
        flags = {(parameter.secondary_opts or parameter.opts)[0] for parameter in command.params}
        assert command.help and [flag for flag in flags - {"--json"} if flag[0] == "-" and flag not in row] == [], name


def test_the_help_page_orders_commands_and_groups_alike():
    names = get_command(build_app()).list_commands(None)
    assert names[:7] == ["status", "unanswered", "doctor", "say", "chat", "task", "undo"]
    assert len(names) == len(set(names))


def test_every_setting_is_documented():
    page = (ROOT / "docs/configuration.md").read_text()
    sections = {name: getattr(field.annotation, "model_fields", {}) for name, field in Config.model_fields.items()}
    assert [key for name, keys in sections.items() for key in keys if f"`{name}.{key}`" not in page] == []


def test_every_kind_of_source_is_documented():
    pages = "".join(page.read_text() for page in (ROOT / "docs/sources").iterdir())
    assert [kind for kind in KINDS if not re.search(rf"pulse source add \S+ {kind}\b", pages)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_source_files_that_a_page_names_exist(page):
    named = re.findall(r"`(\w+/[\w/]+\.py)`", page.read_text())
    assert [path for path in named if not (ROOT / path).exists() and not (ROOT / "pulse" / path).exists()] == []
