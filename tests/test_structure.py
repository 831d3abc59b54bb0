"""Rules of the source that import-linter cannot hold."""

import ast
import re
from collections import Counter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
FILES = {
    str(file.relative_to(ROOT)): file.read_text(encoding="utf-8")
    for package in ("canon", "adapters", "pulse")
    for file in (ROOT / package).rglob("*.py")
}


def files_with(pattern, under=""):
    return sorted(path for path, text in FILES.items() if path.startswith(under) and re.search(pattern, text))


def test_only_canon_speaks_sql_to_the_home():
    sql = r"\bdb\.(run|rows?|value|insert|connection|tables)\b|select_records|\._where\(|\bselect \S+ from\b"
    assert files_with(sql, "canon/") and files_with(sql, "pulse/") == []


@pytest.mark.parametrize(
    ("library", "homes"),
    [
        ("httpx", ["adapters/http.py"]),
        (
            "subprocess",
            ["adapters/process.py", "adapters/runners/keeper.py", "adapters/runners/run.py", "pulse/git/objects.py"],
        ),
    ],
)
def test_plumbing_has_one_home(library, homes):
    assert files_with(rf"(?m)^ *(import|from) {library}\b") == homes


def test_only_the_scanner_has_patterns_for_headings_list_markers_and_fences():
    assert files_with(r"#\]?\{1,|\[-\*\+|`\{+3|~~~") == ["canon/markdown/scanner.py"]


def test_no_two_classes_share_a_name():
    names = Counter(
        node.name for text in FILES.values() for node in ast.parse(text).body if isinstance(node, ast.ClassDef)
    )
    assert [name for name, count in names.items() if count > 1] == []
