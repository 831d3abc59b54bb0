"""One turn at one Slack conversation: its new messages, then the threads that have new replies."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from decimal import Decimal
from operator import attrgetter

from adapters.sources.contract import CONTEXT_SIZE, SourceError
from adapters.sources.items import Message, digest
from adapters.sources.slack.api import LARGE_PAGE, OutOfTimeError, PostList, SlackApi
from adapters.sources.slack.audience import Addressed, address_thread, address_top_level
from adapters.sources.slack.failures import ClosedToUsError
from adapters.sources.slack.messages import Location, MessageMaker
from adapters.sources.slack.progress import Bookmark, SlackProgress
from adapters.sources.slack.shapes import Post, SlackConversation, ts_of

# A reply leaves its parent where it is, so only reading old messages again shows which have new replies.
_GLANCE = 100
_DEEP_READ = 1000
_MOST_PAGES_BACK = 20
_THREADS_START_WITHIN = timedelta(days=3)
_THREADS_A_TURN = 20
_MOST_FOLLOWED = 20
_FOLLOWED_FOR = timedelta(days=14)
_LISTED_FOR_SECONDS = 86_400


@dataclass
class Turn:
    """Moves a conversation's progress only past what it has put in `messages`, so it can be cut short anywhere."""

    api: SlackApi
    conversation: SlackConversation
    progress: SlackProgress
    room: int
    """How many messages the batch can still take."""
    messages: list[tuple[Message, Addressed]] = field(default_factory=list)
    broken: list[str] = field(default_factory=list)

    def take(self) -> bool:
        """Read on, and return whether the conversation has been read to its end."""
        progress, now = self.progress, self.api.visit.now
        is_deep = progress.needs_deep_read(now)
        posts, interruption = self._read_back(is_deep)
        top_level = address_top_level(self.conversation, posts, self.api.me().user_id)
        finished = self._deliver(top_level, progress.top) and self._read_threads(posts)
        if finished:
            # Joins and the like are passed too, or a channel that has only those would be read further back each time.
            passed = [progress.reached or progress.top.newest, *(post.ts for post in posts)]
            progress.top.newest = max(progress.top.newest, *passed)
        if finished and progress.reached:
            progress.reached, finished = None, False
        if interruption:
            raise interruption
        if finished:
            recently = ts_of(now - _THREADS_START_WITHIN)
            progress.is_busy = sum(post.ts > recently for post in posts) >= _GLANCE
        if finished and is_deep:
            progress.read_deep_at = now
            self._forget_old_threads()
        return finished

    def _read_back(self, is_deep: bool) -> tuple[list[Post], Exception | None]:
        """Return the new messages with some before them, oldest first, and what cut the look at older ones short."""
        progress = self.progress
        depth = LARGE_PAGE if progress.is_busy else _GLANCE
        if is_deep:
            depth = _DEEP_READ
        pages: list[PostList] = []
        count = old_posts = old_pages = 0
        try:
            for page in self.api.history(self.conversation.id, min(depth, LARGE_PAGE), progress.reached):
                pages.append(page)
                count += len(page.posts)
                old_posts += sum(post.ts <= progress.top.newest for post in page.posts)
                old_pages += old_posts > 0
                if (count >= depth and old_posts > CONTEXT_SIZE) or old_pages >= _MOST_PAGES_BACK:
                    break
        except (SourceError, OutOfTimeError) as interruption:
            if old_posts:
                return self._posts_of(pages), interruption
            progress.reached = min((post.ts for page in pages for post in page.posts), default=progress.reached)
            raise
        return self._posts_of(pages), None

    def _read_threads(self, posts: Sequence[Post]) -> bool:
        latest: dict[Decimal, Decimal] = {}
        for post in posts:
            # A reply that was also sent to the channel shows a thread whose parent may lie far back.
            if reply := post.ts if post.is_reply else post.latest_reply:
                latest[post.root] = max(reply, latest.get(post.root, reply))
        grown = sorted(root for root, reply in latest.items() if reply > self._position(root).newest)
        if not all(self._read_thread(root, latest[root]) for root in grown[:_THREADS_A_TURN]):
            return False
        if len(grown) > _THREADS_A_TURN:
            return False
        undated = [post.ts for post in posts if post.reply_count and not post.latest_reply]
        in_sight = {post.ts for post in posts}
        followed = [root for root in self._followed() if root not in in_sight]
        return all(self._read_thread(root) for root in undated + followed)

    def _read_thread(self, root: Decimal, latest: Decimal = Decimal(0)) -> bool:
        position = self._position(root)
        try:
            posts = self._posts_of(self.api.thread(self.conversation.id, root))
        except ClosedToUsError as error:
            if error.code != "thread_not_found":
                raise
            posts = []
        replies = list(address_thread(self.conversation, posts, self.api.me().user_id))
        position.concerns_owner = any(reply.concerns_owner for reply in replies)
        self.progress.threads[root] = position
        finished = self._deliver(replies, position)
        if finished:
            position.newest = max(position.newest, latest)
        return finished

    def _deliver(self, found: Sequence[Addressed], position: Bookmark) -> bool:
        """Take what was edited or is new, and return whether it all fitted."""
        maker = MessageMaker(self.api, self.conversation)
        edited = [one for one in found if self._is_new_edit(one, position)]
        edited.sort(key=lambda one: one.post.edited_ts or 0)
        for one in edited + [one for one in found if one.post.ts > position.newest]:
            post = one.post
            if one.concerns_owner:
                if len(self.messages) >= self.room:
                    return False
                self._add(maker.message(one), one, is_edit=post.ts <= position.newest)
            position.newest = max(position.newest, post.ts)
            position.edited = max(position.edited, post.edited_ts or position.edited)
        return True

    def _is_new_edit(self, one: Addressed, position: Bookmark) -> bool:
        """Whether a message to the owner has changed since it was read. An edit can add the ask, or the mention."""
        post = one.post
        if post.edited_ts is None or post.edited_ts <= position.edited:
            return False
        is_for_owner = self.api.me().user_id in one.to and not post.is_automatic
        return is_for_owner and ts_of(self.api.visit.list_from) < post.ts <= position.newest

    def _add(self, message: Message, one: Addressed, *, is_edit: bool) -> None:
        if is_edit and message.bulk:
            return
        if is_edit:
            message = replace(message, key=digest(message.key, message.text))
        self.messages.append((message, one))
        if not message.bulk:
            self.progress.concerned_at = max(self.progress.concerned_at, one.post.ts)

    def _position(self, root: Decimal) -> Bookmark:
        through = self.progress.replies_through
        return self.progress.threads.get(root) or Bookmark(newest=through, edited=through)

    def _followed(self) -> list[Decimal]:
        """Return the owner's recent threads, which are read even if their parent is out of sight."""
        threads, since = self.progress.threads, ts_of(self.api.visit.now - _FOLLOWED_FOR)
        recent = [root for root, position in threads.items() if position.concerns_owner and position.newest > since]
        return sorted(recent, key=lambda root: threads[root].newest)[-_MOST_FOLLOWED:]

    def _forget_old_threads(self) -> None:
        """Keep the progress small. After a deep read, one position can stand for all threads that have gone quiet."""
        progress, followed = self.progress, self._followed()
        newest = max([progress.top.newest, *(position.newest for position in progress.threads.values())])
        through = progress.replies_through = max(progress.replies_through, newest - _LISTED_FOR_SECONDS)
        progress.threads = {
            root: position
            for root, position in progress.threads.items()
            if max(position.newest, position.edited) > through or root in followed
        }

    def _posts_of(self, pages: Sequence[PostList]) -> list[Post]:
        self.broken += [entry for page in pages for entry in page.broken]
        return _in_order(pages)


def read_one(api: SlackApi, conversation: SlackConversation, location: Location) -> Addressed | None:
    """Read one message with those before it. None if it is gone."""
    me = api.me().user_id
    found: Iterable[Addressed] = ()
    try:
        if location.ts != location.root:
            found = address_thread(conversation, _in_order(api.thread(conversation.id, location.root)), me)
        else:
            found = address_top_level(conversation, _ending_with(api, location), me)
    except ClosedToUsError:
        return None
    return next((one for one in found if one.post.ts == location.ts), None)


def _ending_with(api: SlackApi, location: Location) -> list[Post]:
    pages: list[PostList] = []
    for page in api.history(location.channel, _GLANCE, location.ts):
        pages.append(page)
        if sum(len(page.posts) for page in pages) > CONTEXT_SIZE:
            break
    return _in_order(pages)


def _in_order(pages: Sequence[PostList]) -> list[Post]:
    """Return each message once, oldest first. Every page of a thread may repeat its parent."""
    return sorted({post.ts: post for page in pages for post in page.posts}.values(), key=attrgetter("ts"))
