import random

from canon.deltas import delta, patched

LINES = [f"- [[send-the-lease-{number}|Send the lease — nr {number} 🙂]]\r\n" for number in range(200)]


def test_any_text_comes_back_from_its_delta():
    chance = random.Random(1)
    parts = [*LINES[:6], "", "\n", "\r", "a", "aa", "\u2028", '"\\\0']
    for _ in range(1000):
        text, base = ("".join(chance.choices(parts, k=chance.randrange(12))) for _ in range(2))
        assert patched(base, delta(text, base)) == text


def test_a_delta_is_as_large_as_the_change_wherever_its_parts_lie():
    text = "".join(LINES)
    base = "".join(["new\n", *LINES[150:160], *LINES[:100], *LINES[101:150], *LINES[160:], "new\n"])
    assert patched(base, delta(text, base)) == text
    assert len(delta(text, base)) < 200
