"""The Makefile picks a Python that the package takes, or says which to use."""

import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.specifiers import SpecifierSet

ROOT = Path(__file__).parents[1]
PRETENDER = """#!/bin/sh
exec '{python}' -S -c 'import platform, sys, types
sys.modules["ensurepip"] = types.ModuleType("ensurepip")
sys.version_info, platform.mac_ver, platform.machine = (3, {minor}), lambda: ["{mac}"], lambda: "{chip}"
exec(sys.argv[1])' "$2"
"""


@pytest.mark.parametrize(
    ("minors", "mac", "chip", "chosen"),
    [
        ({"python3": 14, "python3.13": 13}, "", "x86_64", "python3"),
        ({"python3": 15, "python3.12": 12}, "", "x86_64", "python3.12"),
        ({"python3": 9, "python3.14": 14}, "15.1", "arm64", "python3.14"),
        ({"python3": 14, "python3.13": 13}, "15.1", "x86_64", "python3.13"),
        ({"python3": 14}, "13.6", "arm64", None),
        ({"python3": 15}, "", "x86_64", None),
    ],
)
def test_a_fitting_python_is_chosen(tmp_path, minors, mac, chip, chosen):
    for name, minor in minors.items():
        (tmp_path / name).write_text(PRETENDER.format(python=sys.executable, minor=minor, mac=mac, chip=chip))
        (tmp_path / name).chmod(0o700)
    done = subprocess.run(["/bin/sh", ROOT / "ops/find-python"], env={"PATH": tmp_path}, capture_output=True, text=True)
    if chosen:
        assert (done.returncode, done.stdout) == (0, f"{tmp_path / chosen}\n")
    else:
        assert done.returncode == 1 and "Use Python 3.13" in done.stderr


def test_the_package_takes_the_same_versions():
    taken = SpecifierSet(tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["requires-python"])
    assert [minor for minor in range(9, 17) if f"3.{minor}.1" in taken] == [11, 12, 13, 14]
