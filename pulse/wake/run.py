"""The wake itself, from the freeze to the last message."""

from canon.kinds import Kind
from pulse.life.learning import learn_dismissals
from pulse.records.portfolio import keep_portfolio
from pulse.sources.coverage import source_state
from pulse.voice.delivery import deliver
from pulse.voice.speak import speak
from pulse.wake.context import VerdictCount, Wake, WakeReport, WakeSnapshot
from pulse.wake.handshake import read_sources
from pulse.wake.order import reading_order
from pulse.wake.signals import handle_signals, raise_due_signals, source_of

SIGNAL_PAGE = 200


def run_wake(wake: Wake) -> WakeReport:
    """The caller holds the lock, has proved both identities, and has taken in hand edits."""
    began = wake.canon.db.seq
    raise_due_signals(wake)
    learn_dismissals(wake)
    freeze = _freeze(wake)
    read_sources(wake, freeze)
    handle_signals(wake, freeze)
    wake.prove()
    keep_portfolio(wake.canon, wake.author)
    speak(wake)
    wake.prove()
    wake.account.sent = deliver(wake)
    return _close_account(wake, began)


def _freeze(wake: Wake) -> WakeSnapshot:
    queue_revision, signals = wake.canon.signals.page(SIGNAL_PAGE)
    states = {name: source_state(wake.canon, name, entry.kind) for name, entry in wake.config.sources.items()}
    surveys = wake.reader.survey(states)
    signalled = {name for signal in signals if (name := source_of(signal, wake.config))}
    order = reading_order(states, surveys, wake.now, signalled)
    wake.reader.freeze(order)
    return WakeSnapshot(queue_revision=queue_revision, signals=signals, states=states, surveys=surveys, order=order)


def _close_account(wake: Wake, began: int) -> WakeReport:
    account, db = wake.account, wake.canon.db
    account.id, account.at = wake.id, wake.now
    touched = wake.canon.records.where(
        "number in (select record from revisions where seq > ? and author = ?) and +kind not in (?, ?) order by number",
        *(began, wake.author, Kind.NOW, Kind.PORTFOLIO),
    )
    account.updated = [record.id for record in touched if record.id not in account.created]
    if any(source.items for source in account.sources):
        tallies = db.rows(
            """select verdict, reason, count(*) as count from evidence where wake = ?
               group by verdict, reason order by verdict = 'silent', count desc, reason""",
            wake.id,
        )
        account.evidence = [VerdictCount(**tally) for tally in tallies]
    return account
