"""The store of the `slack` source."""

import copy

from adapters.sources.contract import MemoryCredential
from tests.sources.fake_slack import ANA, SAM, TOKEN, FakeSlack


class SlackStore:
    """Each thread is a direct message."""

    kind = "slack"
    path = None

    def __init__(self, root):
        self.slack = FakeSlack()
        self.settings = {"url": self.slack.url}
        self.credential = MemoryCredential(TOKEN)
        self.threads = {}
        self.close = self.slack.close

    def thread(self, name):
        if name not in self.threads:
            self.threads[name] = self.slack.dm()
        return self.threads[name]

    def add(self, text, *, at, thread="t", from_owner=False):
        self.thread(thread).say(SAM if from_owner else ANA, text, at=at)

    def add_broken(self):
        self.thread("t").say(ANA, "The zebra")["ts"] = "ana@silva.example"

    def rewrite(self):
        self.slack.longest_page = 2

    def snapshot(self):
        writes = [request for request in self.slack.requests if request.method != "GET"]
        return writes, copy.deepcopy([room.posts for room in self.slack.rooms.values()])


STORES = [SlackStore]
