"""Adds to a lesson what life adds to a message: other open jobs, and earlier talk that has nothing to do with it."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from adapters.sources.items import Message
from ops.judge.lessons import Befalls, Lesson
from pulse.judge.embedded.page import MAX_JOBS, Flag, ShownJob
from pulse.judge.embedded.reader import Language, Relation

_STRAY_JOBS, _EARLIER_TALK = 0.13, 0.15


class Clutter:
    def __init__(self, lessons: Sequence[Lesson], chance: random.Random) -> None:
        self._chance = chance
        self._titles: dict[Language, list[str]] = defaultdict(list)
        self._talk: dict[Language, list[Message]] = defaultdict(list)
        for lesson in lessons:
            self._titles[lesson.language] += [job.title for job in lesson.setting.jobs]
            self._talk[lesson.language] += [one for one in lesson.setting.earlier[-1:] if one.medium == "chat"]

    def added_to(self, lesson: Lesson) -> Lesson:
        if lesson.sounds is not None or lesson.language is Language.OTHER:
            return lesson
        setting = lesson.setting
        if setting.message.medium == "chat" and not setting.earlier and self._chance.random() < _EARLIER_TALK:
            before = replace(self._chance.choice(self._talk[lesson.language]), sender=setting.message.sender)
            lesson = replace(lesson, setting=replace(setting, earlier=[before]))
        has_strays = self._chance.random() < _STRAY_JOBS * (1.5 if lesson.setting.earlier else 1)
        return self._with_strays(lesson) if has_strays else lesson

    def _with_strays(self, lesson: Lesson) -> Lesson:
        setting = lesson.setting
        count = min(self._chance.choice([1, 1, 2, 3]), MAX_JOBS - len(setting.jobs))
        strays = []
        for title in self._chance.sample(self._titles[lesson.language], count):
            side = self._chance.choice([Flag.WRITER_OWES, Flag.WRITER_IS_OWED])
            is_in_thread = setting.message.medium == "chat" and bool(setting.earlier) and self._chance.random() < 0.7
            strays.append(ShownJob(title=title, flags=(side, Flag.IN_THREAD) if is_in_thread else (side,)))
        befalls = [*lesson.befalls, *[Befalls({Relation.UNRELATED})] * count]
        return replace(lesson, setting=replace(setting, jobs=[*setting.jobs, *strays]), befalls=befalls)
