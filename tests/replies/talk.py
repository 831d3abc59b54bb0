from datetime import date
from unittest.mock import patch

from pulse.replies.context import Command
from pulse.replies.reading import Reading
from tests.judge.scripted import Scripted
from tests.resident import at, files_under


class Talk:
    def __init__(self, sam):
        self.sam = sam
        self.heard = 0

    def asks(self, *asks, confidence=0.9, when="09:00"):
        """Each ask is a sender, a title, and a day of March or None."""
        judge = Scripted()
        for sender, title, day in asks:
            self.heard += 1
            self.sam.hear(f"m{self.heard}", f"Please {title}", at(when), sender=sender)
            judge.on(f"m{self.heard}", "request", title, due=day and date(2026, 3, day), confidence=confidence)
        return self.sam.wake(at(when), judge=judge)

    def say(self, words):
        return self.sam.run("say", words).out.strip()

    def orders(self, verb, **parts):
        """Give a command as the reader would, whatever its wording."""
        return self.reads_as(Command(verb=verb, **parts))

    def reads_as(self, command, is_sure=True):
        with patch("pulse.replies.answering.understand", return_value=Reading((command,), is_sure)):
            return self.say(command.verb)

    def changes_nothing(self, words):
        before = files_under(self.sam.vault)
        answer = self.say(words)
        assert files_under(self.sam.vault) == before, answer
        return answer

    def task(self, word):
        [task] = [task for task in self.sam.tasks("--all") if word in task["title"]]
        return task

    def statuses(self):
        return [self.task(word)["status"] for word in ("lease", "budget", "dinner")]
