"""A board that a sync tool or git has set back."""

from tests.tend.vaults import edit, lane, tend

TYPED = "---\nkanban-plugin: board\n---\n\n## Todo\n\n- [ ] Sell the bike\n"


def test_an_older_board_doubles_no_closed_task_and_a_card_typed_again_is_a_new_one(sam):
    sam.note("Board.md", TYPED)
    tend(sam, "inbox")
    sam.run("task", "done", "bike")
    sam.note("Board.md", TYPED + "- [ ] Oil the door\n")
    tend(sam, "inbox")
    assert ([task["title"] for task in sam.tasks()], len(lane(sam, "Done"))) == (["Oil the door"], 1)
    edit(sam, "Board.md", "## Todo\n\n", "## Todo\n\n- [ ] Sell the bike\n")
    tend(sam, "inbox")
    assert len(sam.tasks()) == 2
