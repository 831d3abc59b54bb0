from tests.resident import at
from tests.voice.homes import task


def focus(sam):
    found = sam.json("status")["focus"]
    return found["id"], found["why"]


def test_an_instruction_outranks_the_portfolio_which_outranks_goals_which_outrank_dates(sam):
    task(sam, "bike", "Oil the bike")
    task(sam, "rent", "Pay the rent", due="2026-03-03")
    task(sam, "grant", "Write the Ghent grant")
    task(sam, "taxes", "File the taxes")
    sam.wake()
    assert focus(sam) == ("rent", "it is due tomorrow")
    sam.note("Direction.md", "## This week\n- [x] Oil the bike\n- Submit the Ghent grant\n")
    assert focus(sam) == ("grant", "it serves this week's goal")
    sam.note("Portfolio.md", "- [[bike]] for the trip\n- [[grant]]\n")
    assert focus(sam) == ("bike", "it is first in your Portfolio (for the trip)")
    sam.note("MIND.md", "- Focus on the taxes.\n")
    assert focus(sam) == ("taxes", "you asked to focus on it")


def test_what_waits_on_others_or_on_someday_is_never_the_focus(sam):
    task(sam, "roof", "Get the roof quote", status="waiting", due="2026-03-02")
    task(sam, "boat", "Build a boat", status="someday")
    assert sam.json("status")["focus"] is None


def test_the_nudge_rides_in_a_brief_says_why_and_asks_once(sam):
    task(sam, "bike", "Oil the bike", status="doing")
    task(sam, "grant", "Write the Ghent grant")
    sam.note("Direction.md", "## This week\n- Submit the Ghent grant\n")
    assert [len(sam.wake(now).sent) for now in (at("05:00"), at("06:00"), at("06:00", 3))] == [0, 1, 1]
    first, second = sam.said("morning")
    assert "this week's goal" in first and "ahead of “Oil the bike”" in first and "Switch?" not in second


def test_a_date_alone_nudges_nobody(sam):
    task(sam, "bike", "Oil the bike", status="doing")
    task(sam, "rent", "Pay the rent", due="2026-03-05")
    sam.wake(at("06:00"))
    assert "you are already on it" in sam.said("morning")[0] and "Switch?" not in sam.said("morning")[0]
