import pytest

from pulse.home.starters import BEGIN, END, with_pulse_block


@pytest.mark.parametrize(
    "text",
    ["", "# Mine", "\ufeff# Mine\r\n", f"{BEGIN}\nMine, after a lone marker\n", f"```\n{BEGIN}\nMine\n{END}\n```\n"],
)
def test_the_block_is_added_once_after_the_owners_words(text):
    added = with_pulse_block(text)
    assert added.startswith(text)
    assert "## Pulse" in added
    assert with_pulse_block(added) == added
    assert "\r" not in text or "\n" not in added.replace("\r\n", "")


def test_only_the_block_is_replaced():
    current = with_pulse_block(f"Before\n{BEGIN}\nOld advice\n{END}\nAfter")
    assert current == f"Before\n{with_pulse_block('')}After"
