import json

import pytest

from pulse.errors import PulseError
from pulse.journal import model as model_judge
from pulse.journal.section import without_tags
from pulse.journal.tagging import segment, write_journal
from tests.models.fakes import KEY, FakeServer, completion

JOURNAL = "\ufeff# Running notes / considerations\r\n- the car rattles\r\n- buy figs\r\n- ring the garage"


def test_outside_a_vault_it_needs_no_home_and_keeps_mode_and_link(sam):
    (real := sam.root / "day.txt").write_bytes(JOURNAL.encode())
    real.chmod(0o750)
    (link := sam.root / "today").symlink_to(real)
    homeless = {"PULSE_HOME": str(sam.root / "none")}
    preview = sam.json("segment", link, **homeless)
    assert real.read_bytes().decode() == JOURNAL
    assert "Tagged 3 lines" in sam.run("segment", link, "--apply", **homeless).out
    written = real.read_bytes().decode()
    assert written.endswith(preview["tagged"]) and without_tags(written) == JOURNAL
    assert link.is_symlink() and real.stat().st_mode & 0o777 == 0o750 and not (sam.root / "none").exists()


def test_in_the_vault_it_is_a_revision_and_the_heading_is_a_setting(sam):
    file = sam.note("daily/day.md", "# Scratch\n- one\n")
    assert "Running Notes / Considerations" in sam.run("segment", file, code=2).err
    sam.run("config", "set", "journal.heading", "Scratch")
    sam.run("segment", file, "--apply")
    assert not sam.json("segment", file, "--apply")["applied"]
    assert [revision["author"] for revision in sam.json("history", "daily/day.md")] == ["owner", "segment"]


@pytest.mark.parametrize("path", ["vault/day.md", "day.md"])
def test_a_save_in_the_meantime_is_not_overwritten(sam, path):
    (file := sam.root / path).write_text("Newer")
    with pytest.raises(PulseError, match="was saved while"):
        write_journal(file, "Older", "Tagged", sam.home)
    assert file.read_text() == "Newer"


def test_a_file_that_cannot_be_read_is_named(sam):
    wide = sam.note("wide.md", JOURNAL.encode("utf-16"))
    for file, cause in [(wide, "not UTF-8"), (sam.vault, "not a file"), (sam.root / "no.md", "does not exist")]:
        assert cause in sam.run("segment", file, code=2).err


class Answers(dict):
    def __init__(self, *answers):
        self.answers = list(answers)

    def __getitem__(self, scene):
        return completion(json.dumps({"threads": [{"lines": lines, "multi": False} for lines in self.answers.pop(0)]}))


@pytest.fixture
def model(sam):
    server = FakeServer("openai")
    sam.run("model", "set", "openai", "model=small", f"url={server.url}")
    sam.run("model", "login", stdin=KEY.encode())
    yield server
    server.close()


def test_a_models_faulty_answer_is_retried_then_replaced_or_refused(sam, model):
    file = sam.note("day.md", JOURNAL)
    model.scenes = Answers([[1, 3]], [[1, 3], [2]], [[1, 2, 3, 9]], [[1, 2], [2, 3]])
    assert [thread["line_count"] for thread in sam.json("segment", file)["threads"]] == [2, 1]
    assert "left out lines (2)" in model.requests[1]["body"]["messages"][0]["content"]
    assert "two threads (2)" in sam.run("segment", file).err
    sam.run("config", "set", "judge.fallback", "wait")
    sam.run("config", "set", "judge.daily_calls", "4")
    assert "daily cap" in sam.run("segment", file, "--apply", code=1).err
    assert sam.json("segment", file, "--embedded")["validation"]["thread_count"] == 3
    assert (sam.read("day.md"), len(model.requests)) == (JOURNAL, 4)


def test_a_long_journal_is_asked_in_parts_whose_threads_go_on():
    prompts = []

    def by_parity(prompt, check):
        prompts.append(numbers := [json.loads(line)["n"] for line in prompt.splitlines()])
        return model_judge.ThreadsAnswer(
            threads=[{"lines": [n for n in numbers if n % 2 == odd], "multi": False} for odd in (0, 1)]
        )

    result = segment("# Notes\n" + "- line\n" * 250, "Notes", lambda entries: model_judge.judge(entries, by_parity))
    assert [thread.line_count for thread in result.threads] == [125, 125]
    assert list(map(len, prompts)) == [100, 107, 57]
