"""Commands that change `config.toml`: the briefs' hours and days, quiet hours and the zone. Also their undoing."""

import re
from datetime import datetime, time

from pydantic import ValidationError

from canon.state import Frozen, Space
from pulse import replies
from pulse.config import Config
from pulse.language.daily_hours import daily_hour, daily_shift, daily_stretch
from pulse.language.places import zone_of
from pulse.replies.changing import loose_ends
from pulse.replies.context import Command, ReplyContext, UnclearError
from pulse.replies.settings.travel import follow_zone, place_name
from pulse.replies.settings.unsaved import Values, save_later, with_values
from pulse.voice.silence import SILENCES, TRIPS, Silence, Trip, silence_lines, silences

_ZONE = "owner.timezone"
_BRIEF_NAMES = {"morning": "morning brief", "evening": "evening wrap"}
_HOME = re.compile(r"(?:back ?)?(?:at )?(?:home)?", re.IGNORECASE)
_TO_UNDO = "Say “undo” to take that back."
_NOT_FOR_AGENTS = (
    "An agent cannot change my settings or silence me, so nothing has changed. "
    "Say it yourself, with `pulse say` or on a channel."
)


class EarlierSettings(Frozen):
    """What a reply found, for "undo" to put back."""

    values: Values = {}
    """Only those that it changed."""
    silences: list[Silence]
    trip: Trip | None


_EARLIER = Space("earlier-settings", EarlierSettings)
"""By the reply's id."""


def begin_change(context: ReplyContext) -> EarlierSettings:
    """Refuse an agent, and make the reply one that "undo" takes back. Call it before changing any setting."""
    _refuse_agent(context)
    state = context.canon.state
    found = EarlierSettings(silences=silences(context.canon), trip=state.get(TRIPS, ""))
    earlier = state.get(_EARLIER, context.id) or found
    state.put(_EARLIER, context.id, earlier)
    context.update_topic(undoable=context.id, settled=())
    return earlier


def brief_at(context: ReplyContext, command: Command) -> str:
    _refuse_agent(context)
    half = command.verb.removesuffix("_at")
    was: time = getattr(context.config.voice, half)
    shift = daily_shift(command.when)
    hour = (datetime.combine(context.today, was) + shift).time() if shift else daily_hour(command.when, half)
    if hour is None:
        question = f"At what time should the {_BRIEF_NAMES[half]} come each day? Say it as in “7:30”."
        raise UnclearError(question, command.at(""), awaits="when")
    answer = _change(context, {f"voice.{half}": f"{hour:%H:%M}"})
    context.update_topic(timed=Command(verb=command.verb))
    return answer


def quiet_hours(context: ReplyContext, command: Command) -> str:
    _refuse_agent(context)
    start, end = daily_stretch(command.when)
    hours = {"push.quiet_from": start, "push.quiet_until": end}
    if start is None and end is None:
        question = "Which hours should be quiet each day? Say it as in “after 21:00” or “between 22 and 7”."
        raise UnclearError(question, command.at(""), awaits="when")
    return _change(context, {key: f"{hour:%H:%M}" for key, hour in hours.items() if hour is not None})


def weekends(context: ReplyContext, command: Command) -> str:
    return _change(context, {"voice.weekends": command.verb == "weekends_on"})


def zone(context: ReplyContext, command: Command) -> str:
    begin_change(context)
    here = context.config.owner.timezone
    trip = context.canon.state.get(TRIPS, "")
    home = trip.home if trip and trip.zone == here else here  # A zone that was set in the file is home.
    place = command.text.strip()
    found = home if _HOME.fullmatch(place) else zone_of(place)
    if found is None:
        raise UnclearError(f"I cannot tell the time zone of “{place[:60]}”. Name a large city, as in “I'm in Chicago”.")
    there = str(found)
    if there == here:
        raise UnclearError(f"I already go by {place_name(here)} time, so nothing has changed.")
    context.canon.state.put(TRIPS, "", Trip(home=home, zone=there, at=context.now))
    way_back = _TO_UNDO if there == home else f"Say “I'm home” to go back to {place_name(home)} time."
    return _change(context, {_ZONE: there}, way_back)


def undo(context: ReplyContext, command: Command) -> str:
    """Undo the last reply, with the settings that it changed."""
    canon, topic = context.canon, context.topic
    earlier = canon.state.get(_EARLIER, topic.undoable or "")
    if earlier is None:
        return loose_ends.undo(context, command)
    _refuse_agent(context)
    changed_more = topic.settled or canon.history.reversible_by(f"reply {topic.undoable}")
    lines = [loose_ends.undo(context, command) if changed_more else "Undone."]
    context.update_topic(undoable=None)
    if earlier.values:
        canon.state.put(TRIPS, "", earlier.trip)
        lines.append(_apply(context, earlier.values))
    if earlier.silences != silences(canon):
        canon.state.put(SILENCES, "", earlier.silences)
        lines += silence_lines(canon, context.now, context.config.zone) or ["I speak as usual."]
    return " ".join(lines)


def _refuse_agent(context: ReplyContext) -> None:
    if replies.is_from_agent(context.key):
        raise UnclearError(_NOT_FOR_AGENTS)


def _change(context: ReplyContext, values: Values, way_back: str = _TO_UNDO) -> str:
    earlier = begin_change(context)
    present = {key: _value_of(context.config, key) for key in values}
    context.canon.state.put(_EARLIER, context.id, earlier.model_copy(update={"values": present | earlier.values}))
    answer = _apply(context, values)
    return f"{answer} That is as it was." if present == values else f"{answer} {way_back}"


def _apply(context: ReplyContext, values: Values) -> str:
    """Have the rest of the reply, and once it is committed the file, go by some settings. Return what holds now."""
    before = context.config
    try:
        context.config = with_values(before, values)
    except ValidationError:  # Of what a reply can set, only these two can disagree.
        hours = f"{before.voice.morning:%H:%M} and {before.voice.evening:%H:%M}"
        raise UnclearError(f"The morning brief must come before the evening wrap, so they stay at {hours}.") from None
    save_later(context.canon, replies.answer_key(context.key), values)
    lines = dict.fromkeys(_setting_line(context, key) for key in values)
    moved = follow_zone(context, before.zone) if _ZONE in values else []
    return " ".join([*lines, *moved])


def _value_of(config: Config, key: str) -> str | bool:
    section, name = key.split(".")
    value: str | bool | time = getattr(getattr(config, section), name)
    return f"{value:%H:%M}" if isinstance(value, time) else value


def _setting_line(context: ReplyContext, key: str) -> str:
    voice, push = context.config.voice, context.config.push
    name = key.partition(".")[2]
    if key == _ZONE:
        local = context.now.astimezone(context.config.zone)
        return f"I go by {place_name(context.config.owner.timezone)} time, where it is {local:%A %H:%M}."
    if name in _BRIEF_NAMES:
        hour = getattr(voice, name)
        silently = ", without sound, since that is in your quiet hours" if push.is_quiet(hour) else ""
        return f"The {_BRIEF_NAMES[name]} comes at {hour:%H:%M}{silently}."
    if name == "weekends":
        return "Briefs come at weekends too." if voice.weekends else "No briefs come at weekends."
    if push.quiet_from == push.quiet_until:
        return "There are no quiet hours."
    return f"Quiet hours are from {push.quiet_from:%H:%M} to {push.quiet_until:%H:%M}."
