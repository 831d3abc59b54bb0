"""The tools by name, and one call from its arguments to its answer. Nothing here needs the SDK."""

import json
import sqlite3
from collections.abc import Mapping
from contextlib import nullcontext

from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from canon.errors import CanonError, ConflictError
from canon.text import slug
from pulse.config import explain
from pulse.errors import PulseError
from pulse.home import Home
from pulse.mcp.note_tools import FactWrite, NoteAppend, NoteCreate, NoteRead, NoteUpdate
from pulse.mcp.pulse_tools import Context, Conversation, Say, Search, SignalAdd, Why
from pulse.mcp.task_tools import TaskCreate, TaskList, TaskShow, TaskUpdate
from pulse.mcp.tool import DATA_NOTICE, Result, Tool, ToolCall

_ALL: tuple[type[Tool], ...] = (
    *(Context, Search, TaskList, TaskShow, TaskCreate, TaskUpdate),
    *(NoteRead, NoteCreate, NoteUpdate, NoteAppend, FactWrite),
    *(SignalAdd, Conversation, Say, Why),
)
TOOLS = {tool.tool_name(): tool for tool in _ALL}
_MAX_ERROR_CHARS = 600


def answer(home: Home, client: str, tool: type[Tool], arguments: Mapping[str, object]) -> Result:
    """A refusal has the key `error`, with the cause and the next step."""
    try:
        asked = tool.model_validate(arguments)
        with home.open() as canon:
            canon.sync()
            # What a write checks cannot change before it commits. `say` takes the lock on a connection of its own.
            with nullcontext() if tool.reads_only or tool is Say else canon.db.lock():
                result = asked.run(ToolCall(home, canon, slug(client, 40) or "unnamed"))
    except ConflictError as conflict:
        return {"error": str(conflict), "path": conflict.path, "current_revision": conflict.current}
    except (ValidationError, PulseError, CanonError, UnicodeEncodeError, OSError, sqlite3.Error) as error:
        cause = _cause(error, tool)
        half = _MAX_ERROR_CHARS // 2  # It may quote an argument, and the next step is at its end.
        return {"error": cause if len(cause) <= _MAX_ERROR_CHARS else f"{cause[:half]}…{cause[-half:]}"}
    return {"notice": DATA_NOTICE, **result} if tool.reads_only or tool is Say else result


def as_text(result: Result) -> str:
    text = json.dumps(to_jsonable_python(result), ensure_ascii=False, separators=(",", ":"))
    return text.encode(errors="replace").decode()


def _cause(error: Exception, tool: type[Tool]) -> str:
    if isinstance(error, ValidationError):
        cause = explain(error).replace("is not a setting", "is not an argument of this tool")
        return f"Nothing was done: {cause}. It takes {', '.join(tool.model_fields) or 'none'}."
    if isinstance(error, UnicodeEncodeError):
        return "Nothing was done: an argument is not valid Unicode."
    if isinstance(error, OSError | sqlite3.Error):
        return f"The vault or home cannot be used ({getattr(error, 'strerror', error)}). Ask for `pulse doctor`."
    return str(error)
