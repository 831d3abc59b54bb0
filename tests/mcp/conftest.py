import json

import pytest

from pulse.mcp.server import TOOLS, answer, as_text


@pytest.fixture
def call(sam):
    """A tool's answer, without the transport."""
    return lambda name, **arguments: json.loads(as_text(answer(sam.home, "Claude Code", TOOLS[name], arguments)))
