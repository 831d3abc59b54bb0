"""Plays codex, claude or a plain command, in the shapes that the real ones print.

Each start takes the next scene from the folder's `script`. The last one repeats.
"""

import json
import os
import sys
import time
from pathlib import Path

kind, folder, *arguments = sys.argv[1:]
folder = Path(folder)
if kind == "codex" and arguments[0] == "sandbox":
    # The real one starts itself again inside its sandbox, so it must be able to read its own program.
    if f'"{folder}/native"="read"' not in " ".join(arguments):
        sys.exit(f"bwrap: execvp {folder}/native: No such file or directory")
    print("" if (folder / "reads everything").exists() else "confined")
    sys.exit()
if kind == "codex" and arguments[:2] == ["debug", "models"]:
    print(json.dumps({"models": [{"slug": "small", "shell_type": "unified_exec", "multi_agent_version": "v2"}]}))
    sys.exit()
starts = folder / "starts"
name = Path.cwd().parent.name
earlier = [line for line in starts.read_text().splitlines() if json.loads(line)["name"] == name]
script = json.loads((folder / "script").read_text())
scene = script[min(len(earlier), len(script) - 1)]
with starts.open("a") as file:
    seen = {"arguments": arguments, "prompt": sys.stdin.read(), "environment": dict(os.environ), "pid": os.getpid()}
    file.write(json.dumps({"name": name, "cwd": str(Path.cwd()), **seen}) + "\n")


def emit(**event):
    print(json.dumps(event), flush=True)


thread = scene.get("thread", f"thread-{name}")
if kind == "claude":
    emit(type="system", subtype="init", session_id=thread)
else:
    emit(type="thread.started", thread_id=thread)
deadline = time.monotonic() + 30
while scene.get("hold") and not (folder / "release").exists() and time.monotonic() < deadline:
    time.sleep(0.02)
if "say" in scene:
    print(scene["say"])
if said := scene.get("fail"):
    if kind == "claude":
        emit(type="result", subtype="success", is_error=True, result=said, session_id=thread)
    else:
        emit(type="turn.failed", error={"message": said})
    sys.exit(1)
if report := scene.get("report"):
    if kind == "claude":
        emit(type="result", is_error=False, structured_output=report, result=json.dumps(report), session_id=thread)
    elif kind == "codex":
        emit(type="item.completed", item={"type": "agent_message", "text": json.dumps(report)})
        emit(type="turn.completed", usage={})
    else:
        emit(**report)
