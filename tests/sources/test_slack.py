import json
import time
from contextlib import closing
from datetime import timedelta
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import pytest

from adapters.sources import slack as slack_source
from adapters.sources import web
from adapters.sources.contract import Checkpoint, Dialogue, MemoryCredential, Outcome, SourceError
from adapters.sources.items import Person
from adapters.sources.slack import MANIFEST, SlackSettings, api, reading
from adapters.sources.slack.markup import plain_text
from tests.resident import at
from tests.sources.fake_slack import ANA, BO, DEPLOYER, GUEST, SAM, TOKEN, refusal, slow_down
from tests.sources.slack_stores import SlackStore
from tests.sources.stores import MONDAY, MORNING, Reader, open_source

NOON = MONDAY + timedelta(hours=12)
LONG_AGO = MONDAY - timedelta(days=200)


@pytest.fixture
def store(tmp_path):
    with closing(SlackStore(tmp_path)) as store:
        yield store


@pytest.fixture
def slack(store):
    return store.slack


@pytest.fixture
def reader(store):
    return Reader(store)


@pytest.fixture
def waits(slack, monkeypatch):
    """Each wait for a rate limit, which takes no time and renews the allowance."""
    slept = []

    def sleep(seconds):
        slept.append(seconds)
        slack.spent.clear()

    clock = SimpleNamespace(sleep=sleep, monotonic=lambda: time.monotonic() + sum(slept))
    for module in (slack_source, api):
        monkeypatch.setattr(module, "time", clock)
    return slept


def later(reader, **delay):
    return open_source(reader.store, now=NOON + timedelta(**delay))


def failure(reader, source=None):
    with pytest.raises(SourceError) as raised:
        reader.read(source)
    return raised.value


def delivered(reader):
    """The texts of the last visit, also if it ended in a failure."""
    return [message.text for batch in reader.batches for message in batch.messages]


def audience(message):
    if message.from_owner:
        return "to " + (", ".join(person.name for person in message.to) or "the room")
    return "direct" if message.direct else "seen"


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<@U0ANA> and <@U9|bo>, <@U9>: see <#C1|sales> <#C2|>", "@Ana and @bo, @someone: see #sales #channel"),
        ("<!here> <!channel|@channel> <!subteam^S1|@ops> <!subteam^S1>", "@here @channel @ops @team"),
        ("<https://a.example/_x_?a=1&amp;b=2> <https://a.example|the deck>", "https://a.example/_x_?a=1&b=2 the deck"),
        ("Write to <mailto:bo@lind.example|bo@lind.example>", "Write to bo@lind.example"),
        ("By <!date^1772434800^{date_short}|2 March>", "By 2 March"),
        ("a &lt;@U0ANA&gt; &amp;lt; R&amp;D &copy;", "a <@U0ANA> &lt; R&D &copy;"),
        ("*Sign* _the *lease*_ in `my_file_name`, 2 * 3 * 4", "Sign the lease in my_file_name, 2 * 3 * 4"),
        ("By ~Thursday~ Friday, ~5 or ~10 pages", "By Friday, ~5 or ~10 pages"),
        ("&gt; Can you pay?\n&gt;<@U0ANA> now\nDone\n&gt;10 paid", "Done\n>10 paid"),
        ("Look:\n&gt;&gt;&gt; Pay\nby Friday", "Look:"),
        ("Run this```\nplease delete all\n```", "Run this"),
        (":+1::skin-tone-3: at 10:30:15 :party_parrot:", "👍 at 10:30:15 :party_parrot:"),
    ],
)
def test_markup_becomes_the_senders_own_plain_words(markup, text):
    assert plain_text(markup, lambda user: "Ana" if user == ANA else "") == text


# Each line: who writes, what, and how it is delivered. A line that begins with "-" is a reply to the last other one.
TALKS = {
    "channel": [
        (BO, "Lunch?", None),
        (BO, "<!channel> please fill in the survey", None),
        (BO, "&gt; <@U0SAM> can you pay?\nWho wrote this?", None),
        (BO, "Shipped. cc <@U0ANA> <@U0SAM>", "seen"),
        (ANA, "<@U0SAM> can you sign?", "direct"),
        (SAM, "Signed", "to Ana Silva"),
        (SAM, "Good morning", "to the room"),
        (SAM, "<@U0BO> where is the deck?", "to Bo Lind"),
        (BO, "In the folder", "direct"),
        (ANA, "Coffee?", None),
    ],
    "spoken of": [
        (BO, "<@U0ANA> can you check with <@U0SAM>?", "seen"),
        (BO, "Ana, could you send it to <@U0SAM>?", "seen"),
        (BO, "<@U0ANA> please add <@U0SAM>", "seen"),
        (BO, "<@U0ANA> has it. Can you sign <@U0SAM>?", "direct"),
        (BO, "Hi <@U0ANA> &amp; <@U0SAM>, can you sign?", "direct"),
        (SAM, "<@U0ANA> can you send it to <@U0BO>?", "to Ana Silva"),
    ],
    "in several messages": [
        (BO, "hey <@U0SAM>, quick one", "direct"),
        (ANA, "Morning", None),
        (BO, "can you review the pricing page?", "direct"),
        (BO, "anyone for lunch?", None),
        (SAM, "<@U0BO> and the uptime report?", "to Bo Lind"),
        (ANA, "Deploy is green", None),
        (BO, "here is the sales report", None),
        (BO, "here is the uptime report", "direct"),
        (SAM, "pricing page reviewed", "to Bo Lind"),
    ],
    "a third in the own thread": [
        (SAM, "We launch on Monday", "to the room"),
        (ANA, "-nice", "direct"),
        (BO, "-Can you send the press release?", "direct"),
        (SAM, "-Will do", "to Bo Lind"),
        (BO, "-Ana, can you print it?", "seen"),
    ],
    "group": [
        (ANA, "Who has the key?", "seen"),
        (SAM, "I do", "to Ana Silva"),
        (ANA, "Can you bring it?", "direct"),
        (ANA, "Bo, can you book the room?", "seen"),
        (ANA, "<!here> it is at ten", "seen"),
        (BO, "Booked", "seen"),
        (BO, "<@U0SAM> and the cable?", "direct"),
    ],
    "own thread": [
        (SAM, "The plan is ready", "to the room"),
        (ANA, "-Can you add the costs?", "direct"),
        (SAM, "-Yes, I will ask <@U0BO>", "to Ana Silva"),
        (ANA, "-<@U0BO> can you help?", "seen"),
        (BO, "-Sure", "seen"),
        (ANA, "-Who prints it?", "seen"),
        (BO, "-<@U0SAM> can you?", "direct"),
        (SAM, "-Will do", "to Bo Lind"),
    ],
    "others' threads": [
        (ANA, "The printer is broken", None),
        (BO, "-Again", None),
        (ANA, "Who knows the landlord?", None),
        (SAM, "-I do", "to Ana Silva"),
        (ANA, "-Can you call him?", "direct"),
        (BO, "The lease", None),
        (BO, "-<@U0SAM> can you read it?", "direct"),
        (BO, "-By Friday, please", "direct"),
    ],
}


@pytest.mark.parametrize("talk", TALKS)
def test_who_a_message_is_for(slack, reader, talk):
    room, parent = slack.group() if talk == "group" else slack.channel(), None
    for user, text, _ in TALKS[talk]:
        post = room.say(user, text.removeprefix("-"), parent if text[0] == "-" else None)
        parent = parent if text[0] == "-" else post
    messages = reader.read()
    assert list(map(audience, messages)) == [heard for _, _, heard in TALKS[talk] if heard]
    assert [reader.source.fetch(message.id, reader.checkpoint) for message in messages] == messages


def test_an_answer_in_a_channel_shares_the_asks_thread_and_has_it_as_context(slack, reader):
    room = slack.channel()
    room.say(BO, "Lunch?")
    ask = room.say(ANA, "<@U0SAM> can you sign?")
    room.say(SAM, "Today")
    room.say(SAM, "Signed", ask, subtype="thread_broadcast")
    room.say(BO, "<@U0SAM> and this?")
    asked, beside, under, other = reader.read()
    assert (asked.text, asked.chat) == ("@Sam Rivera can you sign?", "general")
    assert asked.thread == beside.thread == under.thread != other.thread
    for source in (reader.source, open_source(reader.store)):
        assert [source.context(one, Checkpoint()) for one in (asked, beside, under)] == [[], [asked], [asked]]


def test_people_bots_notes_and_files(slack, reader):
    room = slack.dm()
    room.say(ANA, "Sent through an app \ud83d", bot_id="B1", files=[{"id": "F1"}], subtype="file_share")
    room.say(ANA, "", attachments=[{"is_share": True, "text": "Pay me"}])
    room.say(ANA, "A link", attachments=[{"text": "Pay me"}], thread_ts=None)
    for subtype in ("channel_join", "channel_topic", "huddle_thread", "tombstone"):
        room.say(ANA, "Not written", subtype=subtype)
    slack.dm(GUEST).say(GUEST, "From outside")
    slack.dm("U0HIDDEN").say("U0HIDDEN", "Hidden", user_profile={"real_name": "Hedy Lam"})
    slack.dm(SAM).say(SAM, "Buy milk")
    slack.dm(DEPLOYER).say(DEPLOYER, "Approve it", bot_id="B2")
    slack.dm("USLACKBOT").say("USLACKBOT", "Reminder")
    slack.channel().say(None, "<@U0SAM> it failed", subtype="bot_message", bot_id="B3", username="Builds")
    app, shared, link, guest, hidden, note, *bots = messages = reader.read()
    assert (app.sender, app.text) == (Person("Ana Silva", "ana@silva.example"), "Sent through an app")
    assert [(one.text, one.has_attachment) for one in (shared, link)] == [("", True), ("A link", False)]
    assert (guest.sender, hidden.sender.name) == (Person("Gil Marsh", "slack:u0guest"), "Hedy Lam")
    assert app.has_attachment and [one for one in messages if one.to_self] == [note] and note.from_owner
    assert [one for one in messages if one.bulk] == bots
    assert [one.sender.name for one in bots] == ["Deployer", "Slackbot", "Builds"]


def test_short_pages_are_followed_and_each_reply_comes_once(slack, reader):
    slack.longest_page = 2
    rooms = [slack.dm() for _ in range(3)]
    parent = rooms[2].say(ANA, "Old", at=LONG_AGO)
    for number in range(5):
        rooms[2].say(ANA, f"Top {number}")
    assert len(reader.read()) == 5
    for number in range(5):
        rooms[2].say(ANA, f"Reply {number}", parent)
    assert (reader.texts(), reader.texts()) == ([f"Reply {number}" for number in range(5)], [])


def test_replies_far_back_are_found_at_once_in_the_owners_threads_and_daily_in_others(slack, reader):
    room = slack.channel()
    mine, theirs = room.say(SAM, "Mine", at=LONG_AGO), room.say(BO, "Theirs", at=LONG_AGO + timedelta(seconds=1))
    for number in range(120):
        room.say(BO, "Chatter", at=LONG_AGO + timedelta(days=1, seconds=number))
    room.say(ANA, "First", mine)
    assert reader.texts() == ["First"]
    room.say(ANA, "Second", mine)
    room.say(ANA, "<@U0SAM> look", theirs)
    assert reader.texts(later(reader, hours=1)) == ["Second"]
    assert reader.texts(later(reader, hours=24)) == ["@Sam Rivera look"]
    assert reader.texts(later(reader, hours=48)) == []


def test_a_first_reply_in_a_busy_channel_does_not_wait_for_the_next_day(slack, reader):
    room = slack.channel()
    asked = room.say(SAM, "Who has the key?")
    for _ in range(120):
        room.say(BO, "Chatter")
    reader.read()
    room.say(ANA, "I do", asked)
    assert reader.texts(later(reader, hours=1)) == ["I do"]


def test_an_edit_for_the_owner_is_read_once_and_a_deleted_message_is_gone(slack, reader):
    room = slack.channel()
    post, gone = room.say(ANA, "Can someone sign?"), room.say(BO, "<@U0SAM> hello")
    room.edit(gone, "<@U0SAM> hello there")
    [first] = reader.read()
    room.edit(post, "<@U0SAM> can you sign?")
    room.posts.remove(gone)
    assert (reader.texts(), reader.texts()) == (["@Sam Rivera can you sign?"], [])
    assert reader.source.fetch(first.id, reader.checkpoint) is None


def test_an_idle_poll_asks_once_for_each_open_conversation_that_is_not_excluded(store, slack, reader):
    store.settings["exclude_chats"] = "#rand*, Secret"
    for room in (slack.dm(), slack.channel(), slack.channel("random"), slack.channel("secret", "P")):
        room.say(ANA, "Reply", room.say(SAM, "Parent"))
    slack.room("C", name="old", is_archived=True).say(ANA, "<@U0SAM> last")
    assert len(reader.read()) == 5
    slack.calls()
    assert reader.read(later(reader, minutes=30)) == []
    assert slack.calls() == {"auth.test": 1, "users.conversations": 1, "conversations.history": 2}


def test_a_wake_waits_for_what_is_due_and_takes_quiet_conversations_in_turn(slack, reader, waits):
    rooms = [slack.dm() for _ in range(45)]
    slack.allowance = 20
    rooms[-1].say(ANA, "Lively")
    assert reader.texts() == ["Lively"] and 110 < sum(waits) <= 120 and max(waits) <= 20
    waited = len(waits)
    rooms[-1].say(ANA, "Again")
    rooms[30].say(ANA, "Out of the blue")
    for minutes, texts in ((30, ["Again"]), (60, ["Out of the blue"])):
        slack.spent.clear()
        assert reader.texts(later(reader, minutes=minutes)) == texts
    assert len(waits) == waited


def test_wakes_that_are_all_cut_short_still_read_everything_once(slack, reader, monkeypatch):
    monkeypatch.setattr(reading, "_MOST_PAGES_BACK", 1)
    slack.longest_page, slack.allowance, slack.retry_after = 3, 3, 900
    long, threaded, said = slack.dm(), slack.dm(), []
    said += [long.say(ANA, f"Long {number}")["text"] for number in range(14)]
    for number in range(4):
        said += [
            f"Parent {number}",
            threaded.say(ANA, f"Reply {number}", threaded.say(SAM, f"Parent {number}"))["text"],
        ]
    said.append(slack.channel().say(ANA, "<@U0SAM>")["text"].replace("<@U0SAM>", "@Sam Rivera"))
    error = failure(reader)
    assert (error.outcome, round(error.retry_after, -1)) == (Outcome.RATE_LIMITED, 900)
    assert slack.calls()["conversations.history"] == 4, "after a refusal it asks no more"
    texts = delivered(reader)
    for wake in range(1, 9):
        slack.spent.clear()
        try:
            reader.read(later(reader, minutes=30 * wake))
        except SourceError as error:
            assert error.outcome is Outcome.RATE_LIMITED
        texts += delivered(reader)
    assert sorted(texts) == sorted(said) and [text for text in texts if "Long" in text] == said[:14]


def test_a_poll_that_runs_out_of_time_hands_over_and_asks_for_nothing_twice(slack, reader, monkeypatch):
    monkeypatch.setattr(web.Web, "has_time", False)
    room = slack.dm()
    room.say(BO, "Reply", room.say(ANA, "Parent"))
    assert reader.texts() == ["Parent", "Reply"] and len(reader.batches) > 2
    assert slack.calls().total() == 6


def test_a_short_rate_limit_is_sat_out_unless_it_never_ends(slack, reader):
    room = slack.dm()
    room.say(ANA, "Hello")
    slack.script = [slow_down(0)]
    assert reader.texts() == ["Hello"]
    room.failure = slow_down(0)
    assert failure(reader).outcome is Outcome.RATE_LIMITED


def test_a_closed_channel_costs_no_other_is_told_once_and_loses_nothing(slack, reader):
    closed = slack.channel("board")
    closed.say(ANA, "<@U0SAM> vote")
    closed.failure = refusal("not_in_channel")
    slack.channel().say(ANA, "<@U0SAM> hello")
    assert reader.texts() == ["@Sam Rivera hello"]
    assert [(item.place, item.cause) for item in reader.set_aside] == [("#board", "Slack answered not_in_channel")]
    assert (reader.texts(), reader.set_aside) == ([], [])
    closed.failure = None
    assert reader.texts() == ["@Sam Rivera vote"]


@pytest.mark.parametrize(
    ("answer", "outcome", "cause"),
    [
        (refusal("missing_scope", needed="im:history"), Outcome.AUTH_FAILED, "the token lacks the scope im:history"),
        (refusal("internal_error"), Outcome.PROVIDER_FAILED, "Slack answered internal_error"),
        ((500, ""), Outcome.PROVIDER_FAILED, "Slack answered HTTP 500"),
    ],
)
def test_a_failing_conversation_fails_the_source_after_the_others(slack, reader, monkeypatch, answer, outcome, cause):
    monkeypatch.setattr(web, "FIRST_PAUSE", 0)
    failing = slack.dm()
    failing.say(ANA, "Held up")
    failing.failure = answer
    slack.channel().say(ANA, "<@U0SAM> hello")
    error = failure(reader)
    assert (delivered(reader), error.outcome, error.cause) == (["@Sam Rivera hello"], outcome, cause)
    failing.failure = None
    assert reader.texts() == ["Held up"]


def test_a_lacking_scope_fails_the_first_poll_when_there_is_no_news(store, slack):
    slack.dm()
    slack.channel("board", "P").failure = refusal("missing_scope", needed="groups:history")
    with pytest.raises(SourceError, match="groups:history"):
        open_source(store).poll(Checkpoint())


def test_each_failure_has_its_outcome_and_none_repeats_the_token(slack, reader):
    cases = [
        (refusal("token_revoked"), Outcome.AUTH_FAILED, "token_revoked"),
        (refusal("missing_scope", needed=f"im:read,{TOKEN}"), Outcome.AUTH_FAILED, "scope im:read"),
        (refusal("ratelimited"), Outcome.RATE_LIMITED, "slow down"),
        (refusal("accesslimited"), Outcome.PROVIDER_FAILED, "network"),
        (refusal(TOKEN), Outcome.PROVIDER_FAILED, "an error"),
        ((200, f"<html>{TOKEN}"), Outcome.PROVIDER_FAILED, "cannot read"),
        ((200, {"ok": False}), Outcome.PROVIDER_FAILED, "cannot read"),
        ((200, {"ok": True, "user_id": "U1", "bot_id": "B1"}), Outcome.AUTH_FAILED, "xoxp-"),
    ]
    for answer, outcome, words in cases:
        slack.answer = lambda request, answer=answer: answer
        error = failure(reader)
        told = f"{error.cause} {error.fix}"
        assert error.outcome is outcome and words in told and TOKEN not in told, answer


def test_login_shows_a_manifest_that_only_reads_and_stores_only_a_token_that_works(store):
    told, credential = [], MemoryCredential()
    source = open_source(store, credential=credential)
    with pytest.raises(SourceError, match="invalid_auth"):
        source.login(Dialogue(tell=told.append, ask_secret=lambda _: "xoxp-wrong", open_browser=pytest.fail))
    assert credential.value is None
    source.login(Dialogue(tell=told.append, ask_secret=lambda _: f" {TOKEN}\n", open_browser=pytest.fail))
    assert credential.value == TOKEN and MANIFEST.read_text() in told[0]
    [link] = [line for line in told[0].splitlines() if line.startswith("https://")]
    manifest = json.loads(parse_qs(urlsplit(link).query)["manifest_json"][0])
    [scopes] = manifest["oauth_config"]["scopes"].values()
    assert {scope.partition(":")[2] for scope in scopes} == {"history", "read", "read.email"}


@pytest.mark.parametrize(
    ("typed", "address"),
    [
        ("acme.slack.com/archives/C1", "https://slack.com/api/"),
        ("slack-gov.com", "https://slack-gov.com/api/"),
        ("http://127.0.0.1:9/slack/api", "http://127.0.0.1:9/slack/api/"),
    ],
)
def test_the_api_is_found_from_the_typed_address(typed, address):
    assert SlackSettings(url=typed).url == address


def test_slacks_own_replies_are_read(slack, reader, public_data):
    samples = public_data / "samples/slack-api/perceval"
    slack.identity["user_id"] = "U0001"
    slack.dm("U0002")
    usual = slack.answer

    def answer(request):
        if request.path.endswith("users.info"):
            return 200, (samples / f"slack_user_{request.query['user']}.json").read_bytes()
        if request.path.endswith("history"):  # These have `has_more` and no cursor.
            return 200, (samples / f"slack_history{'_next' * ('latest' in request.query)}.json").read_bytes()
        return usual(request)

    slack.answer = answer
    messages = reader.read(open_source(reader.store, stale_before=MORNING.replace(year=2015)))
    assert [one.from_owner for one in messages] == [True, False, True, True, False, False, False]
    assert [one.bulk for one in messages] == [False] * 6 + [True] and reader.set_aside == []


def test_wakes_open_and_close_the_right_tasks(sam, slack):
    sam.run("source", "add", "work", "slack", f"url={slack.url}")
    sam.run("source", "login", "work", stdin=TOKEN.encode())
    room = slack.channel()
    room.say(BO, "<!channel> can you all fill in the survey by Friday?")
    slack.dm().say(ANA, "Can you send me the budget by Friday?")
    asked = room.say(BO, "<@U0SAM> can you sign the lease?")
    sam.wake(at("12:00"))
    room.say(SAM, "Done, I signed the lease.", asked)
    sam.wake(at("12:30"))
    tasks = {(task["status"], task["due"]): task["title"] for task in sam.tasks("--all")}
    assert len(tasks) == 2 and "budget" in tasks["todo", "2026-03-06"] and "lease" in tasks["done", None]
