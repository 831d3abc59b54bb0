"""What every source promises. A new kind joins by listing its store in a `*stores.py` module beside this one."""

from contextlib import ExitStack
from datetime import timedelta
from importlib import import_module
from pathlib import Path

import pytest

from adapters.sources import KINDS, source_class
from adapters.sources.contract import CONTEXT_SIZE, Checkpoint, Outcome, SourceError
from adapters.sources.items import Person
from tests.sources.stores import ANA_NUMBER, MONDAY, MORNING, SAM_NUMBER, Reader, open_source

FILES = [file for file in sorted(Path(__file__).parent.glob("*stores.py")) if not file.name.startswith("test_")]
MODULES = [import_module(f"tests.sources.{file.stem}") for file in FILES]
MESSAGE_STORES = [store for module in MODULES for store in getattr(module, "STORES", [])]
CALENDAR_STORES = [store for module in MODULES for store in getattr(module, "CALENDAR_STORES", [])]
SECRETS = ("zebra", "silva.example", "rivera.example", ANA_NUMBER, SAM_NUMBER)


def store_fixture(classes):
    @pytest.fixture(params=classes, ids=lambda store_class: store_class.__name__)
    def made(request, tmp_path):
        with ExitStack() as cleanup:
            store = request.param(tmp_path)
            cleanup.callback(getattr(store, "close", lambda: None))
            yield store

    return made


store = store_fixture(MESSAGE_STORES)
diary = store_fixture(CALENDAR_STORES)
any_store = store_fixture(MESSAGE_STORES + CALENDAR_STORES)


def minute(n):
    return MORNING + timedelta(minutes=n)


def fill(store, numbers):
    for n in numbers:
        if source_class(store.kind).calendar:
            store.put(f"e{n}", f"Zebra {n}", minute(n))
        else:
            store.add(f"Zebra {n}", at=minute(n))


def zebras(numbers):
    return [f"Zebra {n}" for n in numbers]


def snapshot(store):
    if store.path is None:
        return store.snapshot()
    return {path: path.is_file() and path.read_bytes() for path in store.path.parent.rglob("*")}


def take_away(store):
    return store.take_away() if store.path is None else store.path.rename(store.path.with_name("away"))


def bring_back(store):
    return store.bring_back() if store.path is None else store.path.with_name("away").rename(store.path)


def test_every_kind_has_a_store():
    assert {store.kind for store in MESSAGE_STORES} == {kind for kind in KINDS if not source_class(kind).calendar}
    assert {store.kind for store in CALENDAR_STORES} == {kind for kind in KINDS if source_class(kind).calendar}


def test_reading_changes_no_byte(any_store):
    fill(any_store, range(3))
    before = snapshot(any_store)
    source, reader = open_source(any_store), Reader(any_store)
    source.freeze()
    source.account()
    for message in reader.read(source):
        source.context(message, reader.checkpoint)
        source.fetch(message.id, reader.checkpoint)
    assert snapshot(any_store) == before


def test_a_missing_store_is_absent_until_it_returns(any_store):
    if any_store.path is None and not hasattr(any_store, "take_away"):
        pytest.skip("it needs nothing on this machine, and a server that is away has failed")
    fill(any_store, range(1))
    take_away(any_store)
    before, condition = snapshot(any_store), open_source(any_store).condition()
    with pytest.raises(SourceError) as raised:
        Reader(any_store).read()
    assert raised.value.outcome == Outcome.TOOL_ABSENT and raised.value.cause and raised.value.fix
    assert snapshot(any_store) == before
    bring_back(any_store)
    assert open_source(any_store).condition() != condition


def test_arrivals_leave_the_condition_alone(any_store):
    fill(any_store, range(1))
    condition = open_source(any_store).condition()
    fill(any_store, range(1, 3))
    assert open_source(any_store).condition() == condition


def test_the_same_checkpoint_gives_the_same_batch(any_store):
    fill(any_store, range(2))
    reader = Reader(any_store)
    reader.read()
    fill(any_store, range(2, 4))
    source = open_source(any_store)
    batch = source.poll(reader.checkpoint)
    assert batch.messages or batch.events
    assert batch == source.poll(reader.checkpoint) == open_source(any_store).poll(reader.checkpoint)


def test_a_cursor_that_does_not_fit_starts_over(any_store):
    fill(any_store, range(2))
    batch = open_source(any_store).poll(Checkpoint("from another store"))
    assert len(batch.messages or batch.events) == 2


def test_nothing_that_is_kept_reveals_a_body_address_or_number(any_store):
    fill(any_store, range(2))
    any_store.add_broken()
    reader = Reader(any_store)
    names = [(message.id, message.key, message.thread) for message in reader.read()]
    names += [event.id for batch in reader.batches for event in batch.events or ()]
    kept = repr((names, reader.checkpoint, reader.set_aside)).lower()
    assert len(names) == 2 and [secret for secret in SECRETS if secret in kept] == []


def test_a_message_says_who_wrote_what_and_when(store):
    store.add("Can you sign it?", at=minute(0))
    store.add("Oui, déjà fait 👍", at=minute(1), from_owner=True)
    theirs, mine = sorted(Reader(store).read(), key=lambda message: message.at)
    assert (theirs.text, theirs.at, theirs.sender.name) == ("Can you sign it?", minute(0), "Ana Silva")
    assert (theirs.from_owner, theirs.claims_owner, theirs.direct, theirs.bulk) == (False, False, True, False)
    assert (mine.text, mine.from_owner, mine.to) == ("Oui, déjà fait 👍", True, (theirs.sender,))
    assert theirs.sender.handle and theirs.thread == mine.thread and theirs.key != mine.key


def test_each_message_is_read_once(store):
    reader = Reader(store)
    assert reader.texts() == []
    for numbers in (range(2), (), range(2, 3), ()):
        fill(store, numbers)
        assert reader.texts() == zebras(numbers)


def test_a_backlog_comes_in_batches(store, batch_size):
    fill(store, range(batch_size + 1))
    reader = Reader(store)
    assert reader.texts() == zebras(range(batch_size + 1))
    assert reader.batches[0].more and all(len(batch.messages) <= batch_size for batch in reader.batches)


def test_what_arrives_after_the_freeze_waits_for_the_next_visit(store):
    fill(store, range(1))
    source, reader = open_source(store), Reader(store)
    source.freeze()
    if store.path is None:
        source.poll(Checkpoint())  # A freeze is local, so a server's window is fixed by the first poll.
    fill(store, range(1, 2))
    assert (reader.texts(source), reader.texts()) == (["Zebra 0"], ["Zebra 1"])


def test_a_broken_message_costs_no_neighbour_and_is_counted_once(store):
    fill(store, range(1))
    store.add_broken()
    fill(store, range(1, 3))
    reader = Reader(store)
    assert reader.texts() == zebras(range(3))
    [item] = reader.set_aside
    assert item.place and item.cause
    assert (reader.texts(), reader.set_aside) == ([], [])


def test_a_rewritten_store_holds_the_same_evidence(store):
    fill(store, range(3))
    reader = Reader(store)
    keys = {message.key for message in reader.read()}
    store.rewrite()
    assert len(keys) == 3 and {message.key for message in Reader(store).read()} == keys
    fill(store, range(3, 4))
    assert [message.text for message in reader.read() if message.key not in keys] == ["Zebra 3"]


def test_context_is_the_end_of_the_thread_in_both_directions(store):
    last = CONTEXT_SIZE + 2
    for n in range(last):
        store.add(f"Zebra {n}", at=minute(n), from_owner=n % 2 == 1)
    store.add("Something else", at=minute(last - 1), thread="other")
    reader = Reader(store)
    reader.read()
    fill(store, (last, last + 1))
    before = reader.checkpoint
    message = reader.read()[0]
    context = reader.source.context(message, before)
    assert [earlier.text for earlier in context] == zebras(range(2, last))
    assert [earlier.from_owner for earlier in context] == [n % 2 == 1 for n in range(2, last)]


def test_a_message_is_fetched_again_however_old(store):
    fill(store, range(3))
    reader = Reader(store)
    message = reader.read()[1]
    later = open_source(store, now=MONDAY + timedelta(days=90), stale_before=MONDAY + timedelta(days=76))
    assert later.fetch(message.id, reader.checkpoint) == message
    assert later.fetch("unknown", reader.checkpoint) is None


def agenda(reader, **visit):
    reader.read(open_source(reader.store, **visit))
    return reader.batches[-1].events


def test_a_calendar_delivers_its_whole_agenda_only_when_it_changes(diary):
    reader = Reader(diary)
    assert agenda(reader) == []
    for count in (1, 2):
        fill(diary, range(count))
        assert [event.title for event in agenda(reader)] == zebras(range(count))
        assert agenda(reader) is None
    assert agenda(reader, agenda=(MONDAY + timedelta(days=1), MONDAY + timedelta(days=8))) == []


def test_a_moved_event_keeps_its_id_and_a_cancelled_one_goes(diary):
    reader = Reader(diary)
    diary.put("a", "Review", MORNING)
    [first] = agenda(reader)
    assert (first.start.isoformat(), first.people) == (MORNING.isoformat(), (Person("Ana Silva", "ana@silva.example"),))
    diary.put("a", "Review, later", minute(90))
    assert [(event.id, event.start) for event in agenda(reader)] == [(first.id, minute(90))]
    diary.cancel("a")
    assert agenda(reader) == []


def test_a_broken_event_costs_no_neighbour_and_is_counted_once(diary):
    diary.add_broken()
    fill(diary, range(2))
    reader = Reader(diary)
    assert (len(agenda(reader)), len(reader.set_aside)) == (2, 1)
    assert (agenda(reader), reader.set_aside) == (None, [])


def test_a_message_of_several_lines_is_one_message(store):
    store.add('Zebra one, "quoted".\n\nZebra two.', at=minute(0))
    [text] = Reader(store).texts()
    assert 'Zebra one, "quoted".' in text and "Zebra two." in text
