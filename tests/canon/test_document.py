import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from canon.errors import BadInputError
from canon.kinds import describe
from canon.markdown.document import Document
from canon.text import escape, one_line

NEIGHBOURS = [
    "# a comment: with a colon\n",
    "\n",
    "名前: Zoë \U0001f6b2  # naïve\n",
    "tags: [a,   'b' ]\n",
    "list:\n- one\n-   two  # why\n",
    "nested:\n    status: inner\n    deep: {a: 1}\n",
    "block: |\n  status: text\n\n  more\n\n",
    "folded: >-\n  one\n  two\n",
    '"quoted key": "two\n  lines"\n',
    "empty:\n",
    "anchor: &a 09:30\nalias: *a\n",
    "tagged: !custom no\n",
]
AWKWARD = [
    "null",
    "~",
    "no",
    "1e3",
    "a: b",
    "- a",
    "#a",
    "a\n---\nb",
    "a\x85b",
    "a\u2028b",
    " a ",
    "[[a]]",
    "\ufeff",
    "'",
]
texts = st.sampled_from(AWKWARD) | st.text(st.characters(exclude_categories=["Cs"]), min_size=1)


@st.composite
def layouts(draw):
    """Makes the same file around any lines of frontmatter, and with any last lines."""
    lines = draw(st.lists(st.sampled_from(NEIGHBOURS), unique=True))
    cut = draw(st.integers(0, len(lines)))
    bom, newline = draw(st.sampled_from(["", "\ufeff"])), draw(st.sampled_from(["\n", "\r\n"]))
    body = draw(st.sampled_from(["", "\n", "\n# Title\n\n---\nstatus: prose\n", "\nNo final newline"]))

    def file(own, last=""):
        return f"{bom}---\n{''.join(lines[:cut])}{own}{''.join(lines[cut:])}{last}---{body}".replace("\n", newline)

    return file


@given(layouts(), st.sampled_from(["status: {}\n", "Status: {}   # mine\n"]))
def test_changing_a_key_touches_only_its_value(file, line):
    assert Document(file(line.format("todo"))).with_fields({"status": "done"}).text == file(line.format("done"))


@given(layouts())
def test_adding_and_removing_touch_only_their_own_lines(file):
    document = Document(file("refs:\n- a  # first\n"))
    assert document.with_fields({"due": "soon"}).text == file("refs:\n- a  # first\n", "due: soon\n")
    assert document.with_fields({"refs": ["a", "b"]}).text == file("refs:\n- a  # first\n- b\n")
    assert document.with_fields({"refs": None}).text == file("")


@given(layouts(), texts)
def test_any_value_reads_back_and_stays_text(file, text):
    wanted = {"person": text, "refs": [text, text]}
    changed = Document(file("person:\n")).with_fields(wanted)
    assert {name: changed.fields[name] for name in wanted} == wanted
    assert yaml.safe_load(Document.new(wanted, "Title").frontmatter) == wanted


@given(layouts(), texts.filter(one_line))
def test_any_title_reads_back(file, title):
    assert Document.new({}, title).title == one_line(title)
    assert Document(file("status: todo\n")).with_title(title).title == one_line(title)


def test_markup_is_escaped():
    assert escape("![a](b) <i> [[c]] #d %%e%%") == r"!\[a\](b) \<i> \[\[c\]\] \#d \%%e\%%"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("\ufeff# T\r\n", "\ufeff---\r\nstatus: done\r\n---\r\n# T\r\n"),
        ("---\n---\n", "---\nstatus: done\n---\n"),
        ("---\n  a: 1\n---\n", "---\n  a: 1\n  status: done\n---\n"),
        ("---\n{a: 1, status: todo}\n---\n", "---\n{a: 1, status: done}\n---\n"),
        ("\n---\nstatus: >\n  todo\n\na: 1\n...\n", "\n---\nstatus: done\n\na: 1\n...\n"),
    ],
)
def test_odd_frontmatter_stays_one_block(before, after):
    assert Document(before).with_fields({"status": "done"}).text == after


def test_an_edit_that_would_change_another_key_is_refused():
    with pytest.raises(BadInputError, match="line by line"):
        Document("---\nstatus: &s todo\nwas: *s\n---\n").with_fields({"status": "done"})


def test_aliases_of_aliases_are_not_expanded():
    levels = "".join(f"k{n + 1}: &k{n + 1} [*k{n}, *k{n}]\n" for n in range(12))
    assert len(repr(Document(f"---\nk0: &k0 a\n{levels}---\n").fields)) < 1000


def test_a_bullet_joins_its_section_and_code_is_no_heading():
    text = "```a``` b\n```\n## Log\n```\n## Log\n\n- one\n{}\n## Next"
    assert Document(text.format("")).with_bullet("log", "two").text == text.format("- two\n")


def test_a_heading_pasted_with_no_break_spaces_is_the_title():
    assert describe("a.md", "#\xa0Fix\xa0it\n").title == "Fix it"


def read(line):
    return describe("tasks/a.md", f"---\n{'' if 'tatus' in line else 'status: todo'}\n{line}\n---\n").fields


@pytest.mark.parametrize(
    ("line", "name", "value"),
    [
        ("Status: In Progress", "status", "doing"),
        ("status: [DONE]", "status", "done"),
        ("Next Actor: Other", "next_actor", "other"),
        ("person: [[Ana Silva]]", "person", "Ana Silva"),
        ("person:\xa0Ana", "person", "Ana"),
        ("person: no", "person", "no"),
        ("due: 6 March 2026", "due", "2026-03-06"),
        ("due: 2026/3/6", "due", "2026-03-06"),
        ("due: 16.03.2026", "due", "2026-03-16"),
        ("due: '[[2026-03-06]]'", "due", "2026-03-06"),
        ("remind_at: 2026-03-06 2:30pm", "remind_at", "2026-03-06T14:30"),
        ("remind_at: 6 Mar 2026 09:00 UTC", "remind_at", "2026-03-06T09:00+00:00"),
    ],
)
def test_fields_are_read_as_people_type_them(line, name, value):
    assert read(line)[name] == value


@pytest.mark.parametrize(
    "due", ["03/04/2026", "26-03-06", "March 2026", "friday", "2026-02-30", "0001-01-01", "2026-03-06 09:00 EST"]
)
def test_a_date_that_needs_a_guess_is_refused_with_the_fix(due):
    with pytest.raises(BadInputError, match="write it as 2026-03-06"):
        read(f"due: {due}")


@pytest.mark.parametrize("space", ["\xa0", "\u202f", "\u2009", "\u3000"])
def test_any_space_gives_a_file_its_structure(space):
    head = "--- \nstatus: todo\nnext actor: other\nrefs:\n  - a\n  - b\n--- \n"
    text = f"{head} # Bike\n\n## This week\n\n- Get\n  - [x] Sub\n\n1. [ ] [[roof]]\n".replace(" ", space)
    document = Document(text)
    assert document.fields == {"status": "todo", "next_actor": "other", "refs": ["a", "b"]}
    assert [(item.text, item.indent) for item in document.bullets("This week")] == [
        ("Get", 0),
        ("Sub", 2),
        ("[[roof]]", 0),
    ]
    assert (document.title, document.with_fields({"refs": ["a", "b", "c"]}).fields["refs"]) == ("Bike", ["a", "b", "c"])
    assert describe("Portfolio.md", text).links["portfolio"] == ["roof"]
