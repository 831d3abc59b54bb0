import json
import sys

import anyio
from mcp import Client, StdioServerParameters
from mcp.types import Implementation

from pulse.mcp.server import TOOLS
from tests.resident import LEASE, at


def test_an_agent_works_through_every_tool_over_stdio(sam):
    sam.hear("m1", LEASE)
    [lease] = sam.wake(at("09:00")).created
    sam.note("AGENTS.md", "# Mine\r\n")
    server = StdioServerParameters(command=sys.executable, args=["-m", "pulse", "mcp"], env=sam.env())
    used = set()

    async def session():
        async with Client(server, client_info=Implementation(name="Desk", version="1")) as client:

            async def call(name, fails=False, **arguments):
                used.add(name)
                result = await client.call_tool(name, arguments)
                assert fails is None or result.is_error == fails, result
                return json.loads(result.content[0].text)

            listed = await client.list_tools()
            assert len(json.dumps(listed.model_dump(mode="json", by_alias=True, exclude_none=True))) < 12_000
            await tasks(call)
            await notes(call)
            assert used == {tool.name for tool in listed.tools} == TOOLS.keys()

    async def tasks(call):
        context = await call("context")
        assert (context["tasks"][0]["id"], "data" in context["notice"]) == (lease, True)
        ferry = await call("task_create", title="Book the ferry", due="tomorrow")
        assert [task["id"] for task in (await call("task_list"))["tasks"]] == [ferry["id"], lease]
        await call("task_update", id="ferry", expected_revision=1, due="", why="Sam said so")
        stale = await call("task_update", True, id="ferry", expected_revision=1, status="done")
        assert stale["current_revision"] == 2
        assert "Sam said so · by: agent desk" in (await call("task_show", id="ferry"))["text"]
        assert (await call("why", id=lease))["rule"] == "request"
        assert lease in (await call("say", text="move the lease to Thursday"))["changed"]
        assert (await call("conversation", limit=1))["messages"][0]["kind"] == "answer"
        assert await call("signal_add", kind="change", key="k") == await call("signal_add", kind="change", key="k")

    async def notes(call):
        await call("note_create", path="notes/trip.md", text="# Trip\n")
        await call("note_update", path="notes/trip.md", expected_revision=1, replacing="Trip", text="Journey")
        answers = []

        async def append(text):
            answers.append(await call("note_append", None, path="notes/trip.md", expected_revision=2, text=text))

        async with anyio.create_task_group() as racing:
            for text in "abcd":
                racing.start_soon(append, text)
        assert sum("error" not in answer for answer in answers) == 1
        assert (await call("note_read", path="notes/trip.md"))["text"][:-2] == "# Journey\n"
        fact = {"path": "people/Ana Silva.md", "key": "diet", "value": "does not eat fish"}
        await call("fact_write", source="jsonl://feed/m1", **fact)
        hit = json.dumps((await call("search", query="fish"))["hits"][0])
        assert [part for part in ("does not eat fish", "jsonl://feed/m1", "2026-03-02") if part not in hit] == []

    anyio.run(session)
    assert sam.read("AGENTS.md").startswith("# Mine\r\n\r\n<!-- pulse:begin -->\r\n")


def test_a_missing_extra_is_named(sam, monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)
    assert "Install Pulse again" in sam.run("mcp", code=2).err
