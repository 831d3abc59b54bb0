import random
import re

import pytest

from pulse.config import JOURNAL_HEADING
from pulse.journal import embedded
from pulse.journal.section import JournalError, without_tags
from pulse.journal.tagging import EntryGroup, segment

TOP = "# **Running Notes / Considerations**\n"
CODE = [
    "```py\n# no heading\n\n% RUNNING END\n<!-- [t_000000] -->\n```",
    "  ~~~\ncarried over from 2026-01-01\n  ~~~",
]
PIECES = [
    *CODE,
    *("- Taxes: send the forms", "    - and a detail", "\t- tabbed  ", "VPN / dentist / laptop", "", " ", "---", "-"),
    *(
        "*carried over from 2026-02-10*",
        "%% Carried over from 2026-02-11",
        "%%%%%",
        "## Sub",
        "| a |\n|---|",
        "> quote",
    ),
    *(
        "<!-- a\n\nb -->",
        "a `tick",
        "税金\u2028\x0c\x85é",
        "https://a.example/x",
        "\n    indented\n\n    code",
        "1. [ ] one",
    ),
]


def run(body, judge=embedded.judge, top=TOP):
    return segment(top + body, JOURNAL_HEADING, judge)


def texts(result):
    return [thread.raw_text for thread in result.threads]


def at_random(rng):
    def judge(entries):
        labels = [rng.randrange(4) for _ in entries]
        groups = ([index for index, drawn in enumerate(labels) if drawn == label] for label in set(labels))
        return [EntryGroup(members, rng.random() < 0.2) for members in groups]

    return judge


def test_whatever_the_judge_says_removing_the_tags_gives_back_every_byte():
    rng = random.Random(7)
    for _ in range(250):
        body = "\n".join(rng.choices(PIECES, k=rng.randrange(12))) + rng.choice(["", "\n", "\n% RUNNING END\nAfter"])
        ends = rng.choice([["\n"], ["\r\n"], ["\r"], ["\n", "\r\n"]])
        plain = rng.choice(["", "\ufeff", "---\n# a: b\n---\nBefore\n"]) + TOP + body
        journal = re.sub("\n", lambda _, ends=ends: rng.choice(ends), plain)
        result = segment(journal, JOURNAL_HEADING, rng.choice([embedded.judge, at_random(rng)]))
        assert result.errors == [], journal
        tag = r"<!-- \[(?!t_000000)(/?t_[0-9a-f]{6}|multi)\] -->"
        assert re.sub(rf"(\r\n?|\n){tag}\Z|{tag}(\r\n?|\n)", "", result.text) == journal == without_tags(result.text)
        assert all(re.sub("\r\n?", "\n", result.text).count(code) == plain.count(code) for code in CODE)
        assert segment(result.text, JOURNAL_HEADING, at_random(rng)).text == result.text


def test_a_second_run_keeps_every_tag_and_tags_only_new_lines():
    first = run("- Taxes: send Mira the T4 forms\n- Paint the fence\n")
    taxes, fence = first.threads
    edited = first.text.replace("fence\n", "fence\ntyped inside\n").replace(TOP, TOP + "- Mira has the T4 forms\n")
    second = segment(edited + "    - green\n- Learn Dutch\n", JOURNAL_HEADING, embedded.judge)
    assert [(thread.id, thread.line_count) for thread in second.threads[:2]] == [(taxes.id, 2), (fence.id, 3)]
    assert (len(second.threads), second.new_lines) == (3, 3)
    assert edited.removeprefix(TOP + "- Mira has the T4 forms\n") in second.text


@pytest.mark.parametrize(
    ("journal", "expected"),
    [
        ("# running notes/considerations\na\n## b\n# Later\nc", ["a", "## b"]),
        (TOP + "a\n# b\n%% running end\nc", ["a", "# b"]),
        ("# Day\n## Running Notes / Considerations:\na\n## Later\nc", ["a"]),
        (f"{TOP}one\n# Tuesday\nno\n{TOP}two\n% RUNNING END", ["one", "two"]),
        (f"```\n{TOP}no\n```\n{TOP}", []),
    ],
)
def test_where_the_section_starts_and_ends(journal, expected):
    assert texts(run(journal, lambda found: [EntryGroup([n]) for n in range(len(found))], top="")) == expected


@pytest.mark.parametrize(
    ("line", "is_banner"),
    [
        ("*Unprocessed thoughts carried over from 2026-02-10 (3 items)*", True),
        ("### ⬇️ Open loops, carried over from 2026-02-10", True),
        ("<!-- automatically carried over from 2026-02-10 -->", True),
        ("> **Still open: carried over from 2026-02-10**", True),
        ("_Leftovers carried over from 2026-02-10_", True),
        ("* Ask why leave was carried over from 2026-02-10 (again)", False),
        ("**Budget** was carried over from 2026-02-10.", False),
        ("[[Ana]] says it was carried over from 2026-02-10 by [[Bob]]", False),
    ],
)
def test_a_line_that_is_set_off_is_a_banner_in_any_words(line, is_banner):
    assert (run(f"{line}\n- dentist\n").threads[-1].source_dates == ["2026-02-10"]) == is_banner


def test_banners_date_their_threads_and_an_empty_one_is_skipped():
    lines = ["own", "--- Carried over from 2026-02-09 ---", "", "***", "# Notes carried over from [[2026-2-10]]:"]
    result = run("\n".join([*lines, "- The budget carried over from 2026-01-01 is wrong\n"]))
    assert [thread.source_dates for thread in result.threads] == [[], ["2026-02-10"]]
    assert without_tags(result.tagged) == "own\n- The budget carried over from 2026-01-01 is wrong\n"


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("<!-- [t_aaaaaa] -->\na\n", "opens t_aaaaaa on line 2"),
        ("<!-- [t_aaaaaa] -->\n<!-- [t_bbbbbb] -->\n", "line 3, which is inside t_aaaaaa"),
        ("a\n<!-- [/t_aaaaaa] -->\n", "line 3, which is in no thread"),
        ("a\n```\nb\n", "code block from line 3"),
        pytest.param("\n" * 200_001, "more than 200,000 lines", id="long"),
    ],
)
def test_what_cannot_be_tagged_safely_is_refused_by_line(body, cause):
    with pytest.raises(JournalError, match=cause):
        run(body)


def test_a_line_that_a_judge_leaves_out_is_an_error():
    assert run("a\nb\n", lambda _: [EntryGroup([0])]).errors == ["line 5 is in no thread"]
