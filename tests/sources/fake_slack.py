"""Slack's Web API on loopback: the five methods that the `slack` source calls, as Slack documents them."""

from collections import Counter
from datetime import timedelta
from decimal import Decimal

from tests.sources.fake_http import FakeHttp
from tests.sources.stores import MORNING

TOKEN = "xoxp-1-zebra"
SAM, ANA, BO, GUEST, DEPLOYER = "U0SAM", "U0ANA", "U0BO", "U0GUEST", "U0DEPLOY"
_KINDS = {"D": "im", "G": "mpim", "P": "private_channel", "C": "public_channel"}


def _user(name, email="", **fields):
    return {"team_id": "T0ACME", "real_name": name, "profile": {"real_name": name, "email": email}, **fields}


USERS = {
    SAM: _user("sam", "sam@rivera.example"),
    ANA: _user("Ana Silva", "Ana@silva.example"),
    BO: _user("Bo Lind"),
    GUEST: _user("Gil Marsh", "ana@silva.example", team_id="T0OTHER"),
    DEPLOYER: _user("Deployer", is_bot=True),
}


def refusal(code, **fields):
    return 200, {"ok": False, "error": code, **fields}


def slow_down(seconds):
    return 429, {"ok": False, "error": "ratelimited"}, {"Retry-After": seconds}


class Room:
    def __init__(self, slack, fields):
        self.slack, self.fields, self.posts = slack, fields, []
        self.failure = None

    def say(self, user, text, under=None, at=None, **fields):
        post = {"type": "message", "user": user, "text": text, "ts": self.slack.next_ts(at), **fields}
        if under:
            post["thread_ts"] = under["thread_ts"] = under["ts"]
            under |= {"latest_reply": post["ts"], "reply_count": under.get("reply_count", 0) + 1}
        self.posts.append(post)
        return post

    def edit(self, post, text):
        post |= {"text": text, "edited": {"user": post["user"], "ts": self.slack.next_ts()}}

    def history(self, latest):
        def is_shown(post):
            is_top = post.get("thread_ts") in (None, post["ts"]) or post.get("subtype") == "thread_broadcast"
            return is_top and not (latest and post["ts"][0].isdigit() and Decimal(post["ts"]) >= Decimal(latest))

        return list(filter(is_shown, reversed(self.posts)))


class FakeSlack(FakeHttp):
    """`allowance` is how many calls of each method it answers until `spent` is cleared."""

    def __init__(self):
        super().__init__(self.respond)
        self.rooms, self.clock, self.count = {}, MORNING, 0
        self.identity = {"user_id": SAM, "team_id": "T0ACME", "user": "sam", "team": "Acme"}
        self.longest_page = 999
        self.allowance, self.retry_after, self.spent = None, 60, Counter()

    def next_ts(self, at=None):
        if at is None:
            self.count += 1
            return f"{int((self.clock + timedelta(seconds=self.count)).timestamp())}.000100"
        return f"{int(at.timestamp())}.000000"

    def room(self, letter, **fields):
        name = f"{letter}{len(self.rooms):04}"
        self.rooms[name] = Room(self, {"id": name, "is_im": letter == "D", "is_mpim": letter == "G", **fields})
        return self.rooms[name]

    def dm(self, user=ANA):
        return self.room("D", user=user)

    def group(self):
        return self.room("G", name="mpdm-ana--bo--sam-1")

    def channel(self, name="general", letter="C"):
        return self.room(letter, name=name)

    def calls(self):
        """Count the requests since the last count, by method."""
        counted = Counter(request.path.rpartition("/")[2] for request in self.requests)
        self.requests.clear()
        return counted

    def respond(self, request):
        method, asked = request.path.removeprefix("/api/"), request.query
        if request.headers["authorization"] != f"Bearer {TOKEN}":
            return refusal("invalid_auth")
        self.spent[method] += 1
        if self.allowance is not None and self.spent[method] > self.allowance:
            return slow_down(self.retry_after)
        if method == "auth.test":
            return 200, {"ok": True, **self.identity}
        if method == "users.info":
            user = USERS.get(asked["user"])
            return (200, {"ok": True, "user": {"id": asked["user"], **user}}) if user else refusal("user_not_found")
        if method == "users.conversations":
            kinds = asked.get("types", "public_channel").split(",")
            return self.page(
                "channels", [room.fields for n, room in self.rooms.items() if _KINDS[n[0]] in kinds], asked
            )
        room = self.rooms.get(asked.get("channel"))
        if room is None or room.failure:
            return room.failure if room else refusal("channel_not_found")
        if method == "conversations.history":
            return self.page("messages", room.history(asked.get("latest")), asked)
        assert method == "conversations.replies"
        thread = [post for post in room.posts if asked["ts"] in (post["ts"], post.get("thread_ts"))]
        return self.page("messages", thread[1:], asked, thread[:1]) if thread else refusal("thread_not_found")

    def page(self, name, items, asked, repeated=()):
        start = int(asked.get("cursor", "at=0").removeprefix("at="))
        end = start + min(int(asked.get("limit", 100)), self.longest_page)
        more = end < len(items)
        paging = {"has_more": more, "response_metadata": {"next_cursor": f"at={end}" if more else ""}}
        return 200, {"ok": True, name: [*repeated, *items[start:end]], **paging}
