import pytest

from canon.graph import Graph
from canon.store import Change

NOTES = {
    "Plan.md": "# Plan\n\n## Next: steps\n\nA claim. ^c1\n",
    "work/Plan.md": "",
    "work/Brief.md": "[[Plan#next steps]] [[plan#^c1]] [[Plan#Gone]] [[Nowhere]] [[Brief]] [up](../home/Brief.md)",
    "home/Brief.md": "![[map.png]] [[Annie]]",
    "home/deep/Cafe\u0301 v1.2.md": "",
    "people/Ana.md": "---\naliases: [Annie]\n---\n",
    "files/map.png": "",
    ".trash/Nowhere.md": "",
}


@pytest.fixture
def graph(desk):
    for path, text in NOTES.items():
        desk.save(path, text)
    desk.canon.sync()
    return Graph(desk.canon)


def test_targets_resolve_as_in_obsidian(graph):
    for target, source, path in [
        ("plan", "work/Brief.md", "Plan.md"),
        ("./Plan", "work/Brief.md", "work/Plan.md"),
        ("WORK/plan.md", "Plan.md", "work/Plan.md"),
        ("Brief", "work/Plan.md", "work/Brief.md"),
        ("Brief", "Plan.md", "home/Brief.md"),
        ("/Brief", "work/Plan.md", None),
        ("../../Plan", "work/Brief.md", None),
        ("ork/Plan", "Plan.md", None),
        ("deep/Café v1.2", "Plan.md", "home/deep/Cafe\u0301 v1.2.md"),
        ("annie", "Plan.md", "people/Ana.md"),
        ("Map.PNG", "Plan.md", "files/map.png"),
        ("map", "Plan.md", None),
    ]:
        assert graph.resolve(target, source) == path, target


def test_neighbours_and_broken_links(graph):
    assert graph.outbound("work/Brief.md") == ["Plan.md", "home/Brief.md"]
    assert graph.inbound("people/Ana.md") == graph.inbound("files/map.png") == ["home/Brief.md"]
    assert [(str(edge), edge.path) for edge in graph.broken()] == [("[[Plan#Gone]]", "Plan.md"), ("[[Nowhere]]", None)]


def test_a_move_is_known_to_break_links_by_path_and_not_by_name(graph):
    assert graph.broken_by({"people/Ana.md": "archive/Ana.md"}) == []
    assert [edge.target for edge in graph.broken_by({"work/Brief.md": "a/b/Brief.md"})] == ["../home/Brief.md"]
    assert {edge.path for edge in graph.broken_by({"Plan.md": "archive/Plan.md"})} == {"Plan.md"}


def test_a_closed_task_has_a_position_only_while_the_portfolio_lists_it(desk):
    desk.close_task(*desk.add("bike"))
    for text, listed in [("- [[bike]]\n", 1), ("", 0)]:
        desk.put("Portfolio.md", text)
        assert desk.canon.tasks._count("position is not null") == listed


def test_the_index_follows_commits_edits_and_deletions(desk, graph):
    desk.add("bike")
    desk.put("Portfolio.md", "- [[bike|Fix the bike]] for [[Ana]]\n")
    desk.canon.commit([Change("home/Brief.md", 1, None)], author="pulse", why="")
    desk.save("work/Brief.md", "[[Welcome]]")
    (desk.vault / "Welcome.md").unlink()
    desk.canon.sync()
    graph = Graph(desk.canon)
    assert graph.inbound("tasks/bike.md") == graph.inbound("people/Ana.md") == ["Portfolio.md"]
    assert [str(edge) for edge in graph.broken()] == ["[[Welcome]]"]
