import pytest
from hypothesis import given
from hypothesis import strategies as st

from canon.markdown.document import Document
from canon.markdown.note import Note
from canon.markdown.scanner import blanked, find_marked, open_fence, scan, split_lines

HIDING = ["<!--\n{}\n-->", "%%\n{}\n%%", "words %% {}\n%%", "```\n{}\n```", "~~~~ text\n{}\n~~~\n~~~~", "$$\n{}\n$$"]
PIECES = [
    "# a",
    "- ",
    "1. ",
    "[ ] ",
    "\n",
    "\r\n",
    "\r",
    "    ",
    "`",
    "```",
    "%%",
    "<!--",
    "-->",
    "$$",
    "---\n",
    "\ufeff",
]
MARKS = "<!-- pulse:a -->", "<!-- /pulse:a -->"


def test_each_block_says_what_it_is():
    text = (
        "\ufeff---\na: b\n---\n## One <!-- c -->\n\t12) [x] `a` %% b\nc %%\n#tag\n\n    - code\n%% c %%\n$$ x $$\n* * *"
    )
    assert [(b.kind.name, b.lines.start, b.marker, b.checkbox, b.text) for b in scan(text)] == [
        ("FRONTMATTER", 0, "", "", ""),
        ("HEADING", 3, "##", "", "One"),
        ("ITEM", 4, "12)", "x", "`a`"),
        ("PROSE", 6, "", "", "#tag"),
        ("BLANK", 7, "", "", ""),
        ("CODE", 8, "", "", ""),
        ("COMMENT", 9, "", "", ""),
        ("FORMULA", 10, "", "", ""),
        ("PROSE", 11, "", "", "* * *"),
    ]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_the_blocks_are_the_text_again_and_count_its_lines(text):
    blocks, lines = list(scan(text)), split_lines(text.removeprefix("\ufeff"))
    assert "".join(block.raw for block in blocks) == text and len(blanked(text)) == len(text)
    assert [number for block in blocks for number in block.lines] == list(range(len(lines)))
    assert not open_fence(Document(text).closed().text)


@pytest.mark.parametrize("piece", ["<!--", "\n ", "\r", "- ```\n", "%% kanban:settings", "- "])
def test_a_long_odd_text_is_kept_whole(piece):
    assert "".join(block.raw for block in scan(piece * 5000)) == piece * 5000


@pytest.mark.parametrize("hide", HIDING)
def test_a_hidden_heading_is_no_title_and_no_section(hide):
    text = hide.format("# Old\n## Log\n- old") + "\n# Title\n## Log\n- one\n"
    assert Document(text).title == "Title"
    assert Document(text).with_bullet("Log", "two").text == f"{text}- two\n"


@pytest.mark.parametrize("opener", ["<!--", "%%"])
def test_a_comment_that_is_never_closed_hides_nothing(opener):
    text = f"{opener}\n# Title\n{MARKS[0]}\n100\\%%\n{MARKS[1]}\n%% kanban:settings\n%%\n"
    assert Document(text).title == "Title" and find_marked(text, *MARKS)["inner"] == "\n100\\%%\n"


def test_a_new_title_keeps_the_comment_beside_the_old():
    text = "\ufeff# Old %% or\r\n# Older %%\r\nWords\r\n"
    assert Document(text).with_title("New").text == text.replace("Old ", "New ", 1)


@pytest.mark.parametrize("text", ["```\ncode", "## Log\n~~~~\ncode\n"])
def test_a_bullet_is_never_added_inside_a_code_block_left_open(text):
    changed = Document(text).with_bullet("Log", "one").with_bullet("Log", "two")
    assert changed.text.startswith(text) and [item.text for item in changed.bullets("Log")] == ["one", "two"]


def test_marks_in_code_are_only_talk_about_them():
    block = "\n".join(MARKS)
    text = f"`{MARKS[0]}` and `{MARKS[1]}`\n```\n{block}\n```\n"
    assert Document(text).with_marked(*MARKS, block).with_marked(*MARKS, block).text == f"{text}\n{block}\n"


def test_a_comment_is_no_part_of_a_fact():
    [fact] = Note("## State\n- **stage:** won %% lost · src: `a://1`\n- **k:** v %% · src: `b://2`\n").bullets
    assert (fact.value, fact.sources, fact.end) == ("won", ("b://2",), 3)
