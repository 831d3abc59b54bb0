"""English time words as they are dictated, shortened or mistyped."""

from pulse.language.said_times.wordbook import Wordbook

_AS_THEY_ARE = """
    a after afternoon afternoons again ago ahead all alternate always an and annually another any apart around as at
    back bed bedtime before between bit biweekly breakfast business but by christmas close cob coming couple daily day
    days dinner due during earlier early easter end ending eod eom eow eve evening evenings every except far few for
    fortnight fortnightly forward from half halloween hour hourly hours in including inclusive instead is it just last
    late lately later latest least little long lunch lunchtime mid middle midnight midweek minute minutes moment month
    monthly months more morning mornings my new next night nightly nights noon not now of on once only onward onwards or
    other out over overdue overnight past per play previous prior q quarter quarterly quarters recently remainder rest
    right shortly since so soon start starting straight supper than the then this through till time times to today
    tomorrow tonight twice until up week weekday weekdays weekend weekends weekly weeks when whenever while within work
    working year yearly years yesterday
"""
_HOUR_WORD = "one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|noon|midnight"
_HOUR = r"(?:\d\d?|noon|midday|midnight)\b"
_UNIT = r"(?:more )?(?:min|hour|hr|day|week|month|year)"

WORDBOOK = Wordbook(
    language="en",
    weekdays="""monday mon, tuesday tue tues, wednesday wed weds wensday wendsday, thursday thu thur thurs, friday fri,
        saturday sat, sunday sun""",
    months="""january jan, february feb febuary, march mar, april apr, may, june jun, july jul, august aug,
        september sep sept, october oct, november nov, december dec""",
    words={
        "": """itself, like, exactly, sharp, precisely, please, ish, or so, sometime, some time, on the dot, date,
            the date, 's""",
        "tomorrow": "tmrw, tmr, tmw, tomoz, tomorow, tommorow, tommorrow, tomorrows, tomo, 2moro, 2morrow, to morrow",
        "today": "todays, tday, 2day",
        "later": "l 8 r",
        "earlier": "sooner",
        "another": "an extra, an additional",
        "to": "into",
        "by": "plus",
        "all": "the whole",
        "when": "as soon as",
        "always": "recurring, repeating, recurring on, repeating on",
        "tonight": "tonite, tonights, 2nite",
        "noon": "midday, mid day, noon time, noontime, 12 noon, 12:00 noon",
        "midnight": "mid night, 12 midnight, 12:00 midnight",
        "morning": "morn, morning time",
        "afternoon": "arvo, after noon, aft",
        "evening": "evening time, eve",
        "night": "night time, nighttime, nite",
        "lunch": "lunch time",
        "minutes": "min, mins, m",
        "hours": "hr, hrs, h",
        "days": "d",
        "week": "wk",
        "weeks": "wks, w",
        "weekend": "wknd, week end",
        "next": "nxt, the following",
        "coming": "upcoming, up coming",
        "this": "current, the current, the present",
        "every": "each, each and every, every single, recurring every, repeating every, repeat every",
        "every day": "everyday, on a daily basis, all days",
        "every week": "on a weekly basis",
        "every month": "on a monthly basis",
        "until": "till, til, untill, up until, up till",
        "through": "thru",
        "around": "about, approximately, approx, roughly",
        "start": "beginning",
        "starting": "starting on, starting at, beginning on, beginning from, as of",
        "before": "b 4, out from, in advance, in advance of, beforehand, early for, ahead of time",
        "first thing": "1TH thing",
        "christmas": "xmas",
        "christmas eve": "christmas eve, xmas eve",
        "new year's eve": "new year's eve, new years eve",
        "new year's day": "new year's day, new years day",
        "valentine's day": "valentine's day, valentines day",
    },
    as_they_are=_AS_THEY_ARE,
    spellings=(
        (rf"(?<!from )(?<!between )\b(five|ten|twenty) (?:to|till?|of|before) (?={_HOUR_WORD})", r"\1 minutes to "),
        (r"\b(?:o'? ?clock|o' clock)\b|(?<=\d)o'?clock", " oclock"),
    ),
    ordinal=" ?(?:st|nd|rd|th)",
    patterns=(
        (r"(?<![\d:.])(\d\d?)ish\b", r"\1:00"),
        (r"\b(?:oh|0) ([1-9])([0-5]\d)\b(?: hours)?", r"0\1:\2"),
        (r"\b(\d\d?) (?:oh?|0) (\d)\b", r"\1:0\2"),
        (r"\b(\d\d?)[.h]([0-5]\d)(?![\d.]| ?(?:h|hours?|hrs?)\b)", r"\1:\2"),
        (
            r"\b(?<=at )(?:oh? )?([01]?\d|2[0-3])([0-5]\d)\b(?: (?:hours|hrs))?|\b(1?\d)([0-5]\d)(?= [ap]m)",
            r"\1\3:\2\4",
        ),
        (r"\b([01]\d|2[0-3])([0-5]\d) (?:hours|hrs)\b", r"\1:\2"),
        (r"(?<![\d:])(?:(\d\d?) ([0-5]\d)|(\d\d?):(\d\d)) oclock", r"\1\3:\2\4"),
        (r"\b(\d\d?) oclock|(?<=at )(\d\d?) ?(?:h|hrs|hours)\b|\b(1[3-9]|2[0-3])h$", r"\1\2\3:00"),
        (rf"\bhalf (?:past |after )?(?={_HOUR}(?! {_UNIT}))", "30 minutes past "),
        (rf"\b(?:a )?quarter (?:past|after) (?={_HOUR})", "15 minutes past "),
        (rf"\b(?:a )?quarter (?:to|till?|of|before) (?={_HOUR})", "15 minutes to "),
        (rf"(?<![\d:])(\d\d?) (?:min(?:ute)?s? )?(?:past|after) (?={_HOUR})", r"\1 minutes past "),
        (rf"(?<=at )(5|10|20|25) (?:min(?:ute)?s? )?to (?={_HOUR})", r"\1 minutes to "),
        (r"(?<=\d) in the (?=[ap]m\b)", " "),
        (r"\bin the am\b", "morning"),
        (r"\bfor the (?:next|coming) (?=(?:week|fortnight|month|year)\b)", "for 1 "),
        (r"\b(?:an?|1) (hour|day|week) and a half\b", r"1.5 \1s"),
        (r"\b(?:all|every) (?=\w+days\b)(?:the )?", "every "),
        (r"\b(?:the )?month of (?=[a-z]{3})", ""),
        (r"(?<=minutes) (?:early|prior|ahead)$|(?<=hours) (?:early|prior|ahead)$", " before"),
        (r"(?<!the week)(?<!the days)(?<=hour|days|week) (?:early|prior|ahead)$|(?<=day) (?:prior|ahead)$", " before"),
    ),
)
