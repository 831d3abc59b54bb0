"""`pulse search`, `get`, `put` and `history`."""

import sys
from typing import Annotated

import typer

from canon.assertions import assertion_remark
from canon.errors import BadInputError
from canon.history import OWNER
from canon.records import Record
from canon.search import Hit
from canon.store import Canon, Change
from canon.sync import digest_of
from canon.text import printable
from canon.vault import MAX_FILE_BYTES
from pulse.cli.shared import AsJson, opened, opened_at, output, output_table, print_json, warn
from pulse.clock import in_zone
from pulse.meaning.search import search as search_vault
from pulse.tasks.service import commit_tasks

app = typer.Typer()

VaultPath = Annotated[str, typer.Argument(metavar="PATH", help="A Markdown file, relative to the vault.")]


@app.command()
def search(
    words: Annotated[list[str], typer.Argument(metavar="TEXT", help="Words to find, or what they mean.")],
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, max=10**6, help="How many results.")] = 20,
    meaning: Annotated[bool, typer.Option("--meaning", help="Search by meaning also when the words match.")] = False,
    as_json: AsJson = False,
) -> None:
    """Search the whole vault, by meaning if the words match nothing. Each result is a whole claim, with its source."""
    with opened(sync=False) as (_, canon):
        found = search_vault(canon, " ".join(words), limit, always_by_meaning=meaning)
    headings = ["Title", "Claim", "Path", "Date", "Source"]
    rows = [(hit.title, hit.text, hit.path, hit.date, hit.source, _remarks(hit)) for hit in found.hits]
    if any(row[-1] for row in rows):
        headings.append("Remarks")
    output_table(as_json, found.hits, headings, [row[: len(headings)] for row in rows], empty="Nothing found.")
    for gap in found.gaps:
        warn(gap)


@app.command()
def get(
    path: VaultPath,
    revision: Annotated[int | None, typer.Option(min=1, max=2**62, help="An earlier revision.")] = None,
    as_json: AsJson = False,
) -> None:
    """Print a file of the vault. With --json you also get the revision that `put` needs."""
    with opened_at(path) as (_, canon):
        record = _present_or_deleted(canon, path) if revision else canon.get(path)
        if revision and revision not in [entry.revision for entry in canon.history.of(record.number)]:
            raise BadInputError(f"{record.path} has no revision {revision}. `pulse history {record.path}` lists them.")
        text = canon.records.text(record, revision)
    if not revision and record.problem and record.digest != digest_of(text.encode()):
        raise BadInputError(f"{record.path} is not shown, because {record.problem}.")
    if as_json:
        print_json({"path": record.path, "revision": revision or record.revision, "text": text})
    else:
        sys.stdout.write(printable(text) if sys.stdout.isatty() else text)


@app.command()
def put(
    path: VaultPath,
    expect: Annotated[int, typer.Option(metavar="REV", min=0, help="The revision you read. 0 creates the file.")],
    as_json: AsJson = False,
) -> None:
    """Replace a file of the vault with standard input, unless it has changed since you read it."""
    content = sys.stdin.buffer.read(MAX_FILE_BYTES + 4)
    try:
        text = content.decode()
    except UnicodeDecodeError:
        raise BadInputError(f"{path} was not written: standard input is not UTF-8 text, or is over 20 MB.") from None
    with opened_at(path) as (_, canon):
        [record] = commit_tasks(canon, [Change(path, expect, text)], author=OWNER, why="put")
    shown = {"path": record.path, "revision": record.revision}
    output(as_json, shown, f"{record.path} is at revision {record.revision}.")


@app.command()
def history(path: VaultPath, as_json: AsJson = False) -> None:
    """Who changed a file, when and why. `pulse get PATH --revision N` prints an earlier text."""
    with opened_at(path) as (home, canon):
        revisions = canon.history.of(_present_or_deleted(canon, path).number)
    rows = [
        (entry.revision, f"{in_zone(entry.at, home.config.zone):%Y-%m-%d %H:%M}", entry.author, entry.why)
        for entry in revisions
    ]
    output_table(as_json, revisions, ["Revision", "When", "Who", "Why"], rows, empty="")


def _remarks(hit: Hit) -> str:
    remarks = ["found by meaning"] if hit.found_by == "meaning" else []
    if hit.asserted_by:
        remarks.append(assertion_remark(hit.asserted_by))
    return "; ".join(remarks)


def _present_or_deleted(canon: Canon, path: str) -> Record:
    """Return the record at a path even if its file was deleted, since history is how one gets it back."""
    return canon.records.at(canon.vault.checked(path)) or canon.get(path)
