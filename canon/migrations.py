"""The database's schema, as steps that are only ever appended. Each runs in a transaction of its own."""

import json
from typing import Any

from sqlite_utils import Database, Migrations

migrations = Migrations("pulse")


def migrate(database: Database) -> None:
    """Apply the steps that a database lacks, and note its version."""
    migrations.apply(database)
    database.execute(f"pragma user_version = {len(migrations.applied(database))}")


def _run(database: Database, script: str) -> None:
    # Not executescript(), which would commit the migration's transaction.
    for statement in script.split(";"):
        database.execute(statement)


@migrations()
def first_release(database: Database) -> None:
    _run(
        database,
        """
        create table counter (seq integer not null);
        insert into counter values (0);

        create table records (
            number integer primary key, id text not null, kind text not null, path text not null,
            revision integer not null, title text not null, fields text not null, problem text,
            published integer not null default 0, digest text, stat integer, missing_since text, overlap integer,
            leaving text
        );
        create index records_path on records (path, stat, missing_since);
        create index records_id on records (kind, id);
        create index records_unpublished on records (number) where published < revision;
        create index records_leaving on records (leaving) where leaving is not null;
        create index records_missing on records (missing_since) where missing_since is not null;
        create index records_missing_id on records (id, missing_since) where missing_since is not null;
        create index records_missing_digest on records (digest, missing_since) where missing_since is not null;

        create table revisions (
            record integer not null, revision integer not null, seq integer not null, at text not null,
            author text not null, why text not null, path text not null, kind text not null,
            sound integer not null, text text not null,
            created integer not null, removed integer not null, primary key (record, revision)
        );
        create index revisions_seq on revisions (seq);
        create index revisions_author on revisions (author, record);

        create table tasks (
            record integer primary key, id text not null unique, stem text not null, status text not null,
            open integer not null, next_actor text not null, due text, remind_at text, person text collate nocase,
            born text, closed text, position integer
        );
        create index tasks_stem on tasks (stem);
        create index tasks_due on tasks (open, next_actor, due);
        create index tasks_position on tasks (open, position);
        create index tasks_status on tasks (status);
        create index tasks_reminder on tasks (remind_at) where open and remind_at is not null;
        create index tasks_person on tasks (person) where person is not null;
        create index tasks_born on tasks (born) where born is not null;
        create index tasks_closed on tasks (closed) where closed is not null;

        create table links (
            record integer not null, relation text not null, position integer not null, target text not null,
            primary key (record, relation, position)
        ) without rowid;
        create index links_target on links (relation, target);

        create virtual table search using fts5 (title, body, tokenize = 'porter unicode61 remove_diacritics 2');

        create table state (
            space text not null, key text not null, seq integer not null, value text, primary key (space, key, seq)
        ) without rowid;
        create index state_seq on state (seq);

        create table signals (
            number integer primary key, id text not null unique, kind text not null, key text not null unique,
            ref text, at text not null, seq integer not null, status text not null default 'pending',
            result text, reason text, settled_seq integer
        );
        create index signals_seq on signals (seq);
        create index signals_settled on signals (settled_seq);

        create table receipts (
            number integer primary key, seq integer not null, source text not null, at text not null,
            outcome text not null, items integer not null, details text
        );
        create index receipts_source on receipts (source, at);
        create index receipts_at on receipts (at);

        create table marks (
            source text not null, mark text not null, value text not null, seq integer not null,
            primary key (source, mark)
        ) without rowid;

        create table evidence (
            key text primary key, seq integer not null, wake text not null, source text not null, ref text not null,
            echo text not null, thread text not null, person text, from_owner integer not null,
            at text not null, verdict text not null, reason text not null
        ) without rowid;
        create index evidence_ref on evidence (ref);
        create index evidence_wake on evidence (wake);
        create index evidence_echo on evidence (echo);
        create index evidence_thread on evidence (thread);
        create index evidence_person on evidence (person) where person is not null;

        create table messages (
            number integer primary key, key text not null unique, kind text not null, at text not null,
            text text not null, about text, seq integer not null, status text not null default 'pending',
            settled_seq integer
        );
        create index messages_settled on messages (settled_seq);
        create index messages_at on messages (at);

        create table pushes (
            channel text not null, key text not null, push text not null, position integer not null,
            status text not null, at text not null, primary key (channel, key)
        ) without rowid;
        create index pushes_at on pushes (channel, at);

        create table wakes (
            number integer primary key, id text not null unique, at text not null, seq integer not null,
            recording blob not null
        );
        create index wakes_at on wakes (at)
        """,
    )


@migrations()
def facts_beside_sentences(database: Database) -> None:
    """Keep in columns what version 1 read back out of its own sentences, and give incidents one shape."""
    _run(
        database,
        """
        alter table evidence add column unknown_language integer not null default 0;
        update evidence set unknown_language = 1
        where reason = 'it is in a language that the embedded judge does not know';
        alter table messages add column tasks text not null default '[]';
        alter table messages add column proposes text;
        update messages set proposes = 'done' where key like 'hand:%' and text like '%say “done”.';
        update messages set proposes = 'switch' where kind = 'morning' and instr(text, 'Switch? If not, I won');
        update messages set tasks = (
            select json_group_array(id) from (
                select tasks.id, instr(messages.text, title) as place from tasks join records on records.number = record
                where open and place order by place limit 9
            )
        ) where kind in ('morning', 'evening')
        """,
    )
    state = database.table("state")
    for row in list(state.rows_where("space in ('judge', 'channel') and value is not null")):
        state.update((row["space"], row["key"], row["seq"]), {"value": upgraded_state(row["space"], row["value"])})


@migrations()
def names_beside_addresses(database: Database) -> None:
    _run(
        database,
        """
        alter table evidence add column name text;
        create index evidence_name on evidence (name, person) where name is not null
        """,
    )


@migrations()
def loose_ends(database: Database) -> None:
    """Add loose ends. The last two weeks' messages get a day and no end, which makes a wake look at them again."""
    _run(
        database,
        """
        alter table evidence add column alias text;
        alter table evidence add column first_name text;
        alter table evidence add column addressees text;
        alter table evidence add column loose_end text;
        alter table evidence add column loose_until text;
        alter table evidence add column loose_seq integer;
        update evidence set loose_until = date(at, '+14 days')
        where (from_owner or verdict in ('silent', 'ask', 'note')) and ref != ''
        and at > (select date(max(at), '-14 days') from wakes);
        create index receipts_set_aside on receipts (at) where instr(details, '"set_aside"');
        create index evidence_alias on evidence (alias, from_owner, at) where alias is not null;
        create index evidence_first_name on evidence (first_name, from_owner, at) where first_name is not null;
        create index evidence_loose on evidence (loose_until) where loose_until is not null;
        create index evidence_sent_in on evidence (thread, at) where from_owner = 1;
        create index evidence_sent_to on evidence (person, at) where from_owner = 1
        """,
    )


@migrations()
def vectors(database: Database) -> None:
    _run(
        database,
        """
        create table vectors (
            record integer primary key, revision integer not null, head text not null, complete integer not null,
            digests blob not null, numbers blob not null
        );
        create index vectors_made on vectors (record, revision, head, complete)
        """,
    )


@migrations()
def memos(database: Database) -> None:
    _run(
        database,
        """
        create table memos (
            record integer not null, name text not null, stamp text not null, value text not null,
            primary key (record, name)
        ) without rowid
        """,
    )


def upgraded_state(space: str, stored: str) -> str:
    """Return a state value of version 1 as version 2 has it. An exported recording holds such values too."""
    value = json.loads(stored)
    if space == "judge" and "incident" in value:
        upgrade_model_failure(value["incident"])
    elif space == "channel":
        value.pop("told", None)
        value["told_as"] = value.pop("incident", None)
        value["incidents"] = {direction: _incident_from(old) for direction, old in value.pop("setbacks", {}).items()}
    return json.dumps(value, separators=(",", ":"))


def upgrade_model_failure(holder: dict[str, Any]) -> None:
    """Bring the `failure` of a model's incident or report from version 1 to 2, in place."""
    failure = holder["failure"]
    failure["permanent"] = failure.pop("lasting", False)
    holder["fingerprint"] = failure.pop("fingerprint")


def _incident_from(setback: dict[str, Any]) -> dict[str, Any]:
    failure = {"cause": setback.pop("cause"), "fix": setback.pop("fix")}
    if setback.pop("asked_to_wait"):
        failure["retry_after"] = 0  # The pause itself is in `retry_at`.
    return {"failure": failure, "first_wake": "", **setback}
