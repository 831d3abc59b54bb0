import random

import pytest
import yaml

from canon.errors import BadInputError
from canon.markdown.links import anchors_in, links_in, retarget
from canon.markdown.scanner import prose


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[[Note]]", ("Note", "", "", False)),
        ("![[ a/Note #Two#Three| words ]]", ("a/Note", "Two#Three", "words", True)),
        ("[[#^b1]]", ("", "^b1", "", False)),
        ("| [[Note#Top\\|words]] |", ("Note", "Top", "words", False)),
        ("[[Note|the `code` [1]]]", ("Note", "", "the `code` [1]", False)),
        ("[[[Note]]]", ("Note", "", "", False)),
        ('[words](../My%20Note%20(1).md#Top%20two "title")', ("../My Note (1).md", "Top two", "words", False)),
        ("![](<a b.png>)", ("a b.png", "", "", True)),
        ("---\nup: '[[Ana''s]]'\n# [[no]]\n---\n", ("Ana's", "", "", False)),
        ("\ufeff```\r\n[[no]]\r\n```\r\n[[Note]]", ("Note", "", "", False)),
        ("- a stray `\n- [[Note]] `", ("Note", "", "", False)),
        ("- item\n\n    [[Note]]", ("Note", "", "", False)),
        ("> ```\n> [[no]]\n\n[[Note]]", ("Note", "", "", False)),
        ("`<!--` 100%% [[Note]] `-->`", ("Note", "", "", False)),
    ],
)
def test_a_link_is_found_with_its_parts(text, expected):
    assert [(link.target, link.fragment, link.label, link.embed) for link in links_in(text)] == [expected]


@pytest.mark.parametrize(
    "text",
    [
        *("`[[a]]`", "`` ` [[a]] ``", "````\n```\n[[a]]\n````", "- x\n\t~~~\n\t[[a]]\n\t~~~", "```\n[[a]]"),
        *("x\n\n    [[a]]\n\n    [[b]]", "<!-- x\n[[a]] -->", "%% [[a]] %%", "$$\n[[1, 2]]\n$$", "\\[[a]]", "[[]]"),
        *("[[a\nb]]", "[a](https://x.example/a.md)", "[a](mailto:a@x.example)", "[a](#)"),
    ],
)
def test_what_is_no_link(text):
    assert links_in(text) == []


def test_retargeting_changes_only_targets_and_spells_each_for_its_place():
    text = "---\r\na: '[[Old]]'\r\nb: \"[[Old]]\"\r\n---\r\n![[Old#Top\\|x]] [x](Old#Top) `[[Old]]` [[Other]]"
    changed = retarget(text, lambda link: "Ana's (2)" if link.target == "Old" else None)
    assert changed.endswith("![[Ana's (2)#Top\\|x]] [x](Ana's%20%282%29#Top) `[[Old]]` [[Other]]")
    assert yaml.safe_load(changed.split("---")[1]) == dict.fromkeys("ab", "[[Ana's (2)]]")
    assert retarget(changed, lambda link: "Old" if link.target == "Ana's (2)" else None) == text
    with pytest.raises(BadInputError):
        retarget(text, lambda _: "C# notes")


def test_anchors_are_headings_and_block_ids_outside_code():
    text = "---\na: b\n---\n# What's `new`?\r\nA claim. ^B-1\r\n\nOld style\n===\n```\n# no\n```\n2^8\n#tag"
    assert list(anchors_in(text)) == ["what s new", "^b-1", "old style"]


def test_any_text_is_blanked_at_its_own_length_and_its_spans_hold_its_links():
    bits = [
        "[[",
        "]]",
        "a",
        "|",
        "#",
        "`",
        "```",
        "\n",
        "\r\n",
        "    ",
        "%%",
        "<!--",
        "-->",
        "](",
        "[",
        ")",
        "\\",
        "---\n",
    ]
    rng = random.Random(1)
    for _ in range(1500):
        text = "".join(rng.choices(bits, k=rng.randrange(25)))
        assert len(prose(text)) == len(text)
        assert all(one.span[0] < one.target_span[0] <= one.target_span[1] < one.span[1] for one in links_in(text))
