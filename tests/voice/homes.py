"""Tasks and calendars to brief about."""

import re


def task(sam, name, title, **fields):
    lines = "".join(f"{key}: {value}\n" for key, value in {"status": "todo", **fields}.items())
    sam.note(f"tasks/{name}.md", f"---\n{lines}---\n# {title}\n")


def calendar(sam, events):
    """`events` gives each title its DTSTART line's ending."""
    blocks = "".join(
        f"BEGIN:VEVENT\nUID:{title}\nSUMMARY:{title}\nDTSTART{start}\nEND:VEVENT\n" for title, start in events.items()
    )
    path = sam.root / "calendar.ics"
    path.write_text(f"BEGIN:VCALENDAR\nVERSION:2.0\n{blocks}END:VCALENDAR\n")
    sam.run("source", "add", "calendar", "ics", f"path={path}")
    return path


def rebuild(sam):
    """Lose the database, so that only the vault is left."""
    sam.home.database_path.unlink()
    sam.run("register", "--takeover")


def quoted(text, verb):
    """The replies that a text offers, which begin with a verb."""
    return re.findall(f"“({verb} [^”]+)”", text)
