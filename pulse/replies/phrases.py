"""The ways of saying each command. A reply must fit a pattern whole, and the first that fits counts."""

from pulse.language.english import PAST_TENSES
from pulse.replies.context import Verb

_IT = r"(?P<target>.+?)"
_TEXT = r"(?P<text>.+)"
_NUMBERS = r"(?P<target>#?\d\d?(?:(?:, ?| and | ?[&+-] ?| )#?\d\d?)*|all|both)"
_DONE = r"(?:done|finished|completed?|sorted|handled|taken care of|[✅✔☑✓])"
_NOW = r"(?: already| now| today| yesterday| this morning| and dusted)?"
_A_TASK = r"(?:really )?(?:an? (?:real |actual )?)?(?:tasks?|to-?dos?|to do)"
_REPLY = r"(?:repl(?:y|ies)|answers?|responses?|respond)"
_NEEDED = r"(?:needed|necessary|required)"
_HORIZON = r"(?P<when>week|month|year)"
_I_HAVE = r"(?:i(?:'ve|'m| have| am)? )?(?:already |just )?"
_PAST = "|".join(PAST_TENSES) + (
    "|(?:answer|book|call|check|collect|confirm|deliver|draft|e?mail|fil|fix|forward|order|phon|post|print|receiv"
    "|renew|repli|return|review|schedul|shar|sign|submitt|text|transferr|updat|upload)ed"
)

# The groups `target`, `when` and `text` fill a Command. After a `cue`, as in "I'll try", the text may name no work.
ASKING: dict[Verb, list[str]] = {
    "status": [
        r"(?:what'?s|what is|what|anything) (?:up|new|next|on|going on|on my plate)(?: today)?",
        r"what (?:should|do|shall) i (?:do|have|work on|focus on)(?: now| next| today| first)?",
        r"status|(?:what|wa)?s+up|brief(?: me)?|what now|hi|hey|hello|good morning",
    ],
    "waiting": [
        r"(?:(?:remind|tell|show) me )?(?:what|who) (?:am i|are we|i'?m|i am) (?:still )?waiting (?:for|on)",
        r"waiting(?: for| on)?(?: what)?|waits|who owes me(?: what)?",
    ],
    "unanswered": [
        r"(?:(?:what|who)(?:'?s| is)(?: still)? |(?:list|show(?: me)?) )?unanswered(?: messages| mails?| e-?mails?)?",
        r"(?:what|whom?) (?:have i not|haven'?t i|do i (?:still )?(?:need|have) to) (?:answer(?:ed)?|repl(?:y|ied) to)",
        r"who(?:'?s| is) waiting (?:for|on) (?:me|a reply|an answer)|whom? do i owe (?:a reply|an answer)",
    ],
    "reminders": [r"(?:(?:what are|list|show(?: me)?) )?(?:my )?reminders|what(?:'?s| is) snoozed"],
    "list": [
        r"(?:list|show)(?: me)?(?: all)?(?: my| the)?(?: open)?(?: tasks| list)?",
        r"(?:what are )?(?:my )?(?:tasks|to-?dos)|what do i owe",
        r"what(?:'?s| is) (?:open|left|due(?: today| tomorrow| this week)?)",
    ],
    "why": [
        rf"(?:why|explain|how come)(?:'s| is| did you (?:add|make|create))?(?: {_IT})??(?: a task)?",
        r"where (?:did|does) (?:it|this|that) come from|who asked",
    ],
    "help": [r"help|start|commands|what can (?:you do|i say)"],
}
# Unlike those above, these do not count when they end in a question mark.
TELLING: dict[Verb, list[str]] = {
    "undo": [
        r"(?:no )?(?:undo|revert)(?: that| it| this|(?: the| my)? last(?: one| change)?)?",
        r"take (?:that|it) back|(?:cancel|scratch) that",
    ],
    "yes": [
        rf"(?:y|yes+|yeah?|yep|yup|aye)(?:,? (?:it is|(?:it|that)(?:'?s| is) {_A_TASK}|add it|do|do it|go ahead|switch)"
        rf"|(?: to)? {_NUMBERS})?",
        r"add it|switch|correct|go ahead|definitely|absolutely|of course",
        rf"{_NUMBERS}[.:]? (?:y|yes|👍)",
    ],
    "make_task": [
        rf"(?:yes,? )?(?:make|turn) {_IT} (?:a|into a) (?:task|to-?do)",
        rf"(?:make|create) a (?:task|to-?do) (?:of|out of|from) {_IT}",
    ],
    "no_reply": [
        rf"(?:{_IT}[,:]? )??no {_REPLY}(?: is| are)? {_NEEDED}",
        rf"(?:{_IT} )??(?:needs?|requires?) no {_REPLY}",
        rf"(?:no {_REPLY}(?: is| are)? {_NEEDED}|no need to {_REPLY})(?:(?: for| to| on| from|:)? {_IT})?",
        rf"{_IT}(?: (?:does ?n[o']?t|do ?n[o']?t) need an? |[,:]? no need to ){_REPLY}",
    ],
    "no": [
        rf"(?:n|no+|nope|nah|no way|👎)(?:,? it(?:'?s not| isn'?t| is not)|(?: to)? {_NUMBERS})?",
        rf"{_NUMBERS}[.:]? (?:n|no|👎)",
    ],
    "thanks": [
        r"(?P<text>ok|okay|k|sure(?: thing)?|👍+|👌|do it|please do)",
        r"thanks(?: a lot)?|thank you|thx|ty|ta|cheers|got it|great|good(?: job)?|nice|cool|perfect|well done|noted|🙏",
    ],
    "pick": [rf"(?:number )?{_NUMBERS}", r"(?P<target>(?:the )?(?:first|second|third|fourth|fifth|last)(?: one)?)"],
    "keep_going": [
        r"(?:no,? )?(?:i'?ll |i will |let me )?(?:keep (?:going|doing|working)|carry on|continue|stick|stay)"
        r"(?:(?: with| on)? (?:what i(?:'?m| am| was) (?:doing|on|working on)|this|it))?",
        r"don'?t switch",
    ],
    "goal": [
        rf"(?:set |add )?(?:my |a |the |new )?goal (?:for )?(?:this |the )?{_HORIZON}(?::| is(?: to)?| to) {_TEXT}",
        rf"(?:this |my )?{_HORIZON}(?:'s|ly)? goal(?::| is(?: to)?) {_TEXT}",
        rf"this {_HORIZON},? i want to {_TEXT}",
        rf"(?:new )?goal: {_TEXT}",
    ],
    "unremind": [
        rf"(?:cancel|delete|remove|drop|clear) (?:the |that |this |my )?reminder(?: (?:about|for|on|to) {_IT})?",
        rf"(?:stop reminding|don'?t remind) me(?: (?:about|of|to) {_IT})?",
    ],
    "remind": [
        rf"(?:(?P<when>.+?),? )??(?:remind|ping|nudge) me(?: again)?(?:[:,]? {_TEXT})?",
        rf"(?:don'?t let me forget|reminder(?::|(?= to ))) {_TEXT}",
        rf"(?:set|add|create)(?: me)?(?: a)? reminder(?::| for)? {_TEXT}",
    ],
    "remember": [rf"remember(?: that(?! time\b)|:) {_TEXT}"],
    "add": [
        rf"(?:(?:add|create|new)(?: a)?(?: new)? (?:task|to-?do)(?::| to)?|add:|to-?do:?|task:) {_TEXT}",
        rf"add {_TEXT} to (?:my|the) (?:list|tasks|to-?do(?:s| list)?)",
        rf"(?P<cue>add|(?:i )?need to|i have to|i must|remember to) {_TEXT}",
    ],
    "heed": [r"(?:stop ignoring|unmute|unignore|don'?t ignore|do not ignore) (?P<text>.+?)(?: any ?more)?"],
    "leave": [
        r"never ?mind(?: that)?|cancel|forget (?:it|that)|leave it|none|neither|stop|not yet",
        r"ignore (?:me|what i (?:just )?said|(?:my|the) last (?:one|message))",
    ],
    "drop": [
        rf"(?:ignore|skip) (?:it|(?:that|this)(?: one| task| message)?|{_NUMBERS})",
        rf"(?P<text>drop|cancel|delete|remove|scrap|never ?mind|forget about)(?: {_IT})?",
    ],
    "ignore": [
        r"(?P<text>(?:ignore|mute) (?!(?:for|until|till|notifications|reminders|all (?:of )?(?:it|that|this))\b"
        r"|(?:it|that|this) (?!sender|person)|.*\blast (?:message|one|e?mail)$"
        r"|(?:all|everything|everyone)(?: messages)?$).+)",
        r"(?P<text>(?:no(?: more)?|(?:never|don'?t|do not|stop) \w+(?: a| any)?) tasks? (?:about|from|for|out of) .+)",
    ],
    "unfocus": [r"stop focus+ing(?: on .+)?|(?:clear|no)(?: the| my)? focus|unfocus"],
    "focus": [
        rf"(?:(?:i want to |i'?ll )?(?:focus|concentrate)(?: on|:)|(?:my|the) focus is) {_IT}"
        r"(?: first| today| this week|(?: for)? now)?",
        rf"keep (?:going with|working on) {_IT}",
    ],
    "prioritize": [
        rf"(?:prioriti[sz]e|(?:my )?(?:top )?priority(?::| is)) {_IT}",
        rf"(?:put|do|move) {_IT} (?:first|(?:to|at|on)(?: the)? top)",
        rf"(?:make )?{_IT} (?:comes first|(?:is )?(?:my |the )?top priority)",
    ],
    "chase": [
        r"(?:draft|write)(?: me)?(?: an?| the)? (?:nudge|chaser|follow[- ]?up)"
        rf"(?: (?:to|for|about|on) {_IT})?(?:(?:,? saying(?: that)?|:) {_TEXT})?",
        r"(?:nudge|chase)(?: up)? (?!me\b)(?P<target>\S+(?: \S+)?)",
    ],
    "draft": [
        r"(?:draft|write(?: me)? a draft)(?:(?: me)? an?)?(?: (?:reply|answer|response))?"
        rf"(?: (?:to|for|about) {_IT})?(?:(?:,? saying(?: that)?|:) {_TEXT})?"
    ],
    "rename": [rf"(?:rename|retitle) {_IT} (?:to|as) {_TEXT}"],
    "snooze": [
        rf"(?:snooze|hide|not now|later)(?: {_TEXT})?",
        r"not (?:(?P<when>(?:until|till?) .+)|today)",
    ],
    "move": [
        rf"(?:move|push|postpone|reschedule|shift|delay|defer|bump|change|extend|make(?= (?:it|that) )"
        rf"|set(?= .*(?:deadline|date) ))(?: {_TEXT})?",
        rf"(?:{_IT}(?: is|'s)? )??(?:now )?due (?P<when>.+)",
    ],
    "dismiss": [
        rf"(?:no,? )?(?:{_IT}(?: is|'s| are|[.:])? )??(?:not|isn'?t|aren'?t) (?:{_A_TASK}|mine|for me|my (?:task|job))",
        rf"(?:dismiss|not a task:?)(?: {_IT})?|no task",
    ],
    "reopen": [rf"re-?open(?: {_IT})?"],
    "start": [rf"(?:start(?:ed|ing)?(?: on| with)?|(?:i'?m |i am )?(?:working on|on(?= it$))) {_IT}"],
    "wait": [rf"(?:{_IT}(?: is|'s|:)? )??(?:i'?m |i am )?(?:still )?(?:waiting|blocked) (?:on|for) {_TEXT}"],
    "done": [
        rf"(?:all |yes,? |yep,? |mark (?:as )?)?{_I_HAVE}{_DONE}(?:(?: with|:)? {_IT})??{_NOW}",
        rf"(?:{_I_HAVE}did|close)(?= (?:it|that|this|the|both|#?\d+)\b) {_IT}{_NOW}",
        rf"(?:tick|check|cross) (?:off {_IT}|(?:it|that) off)",
        rf"(?:mark )?{_IT}(?: is|'s| are| as| has been|[.:])? (?:already |now |all )?{_DONE}{_NOW}",
    ],
    "promise": [
        rf"(?P<cue>i'?ll|i will|i promised? to) {_TEXT}",
        rf"i(?:'?m| am) (?P<cue>going to|gonna) {_TEXT}",
    ],
    "did": [
        rf"{_I_HAVE}(?P<text>{_PAST})(?: {_IT})??{_NOW}",
        rf"{_IT}(?: is|'s| was| has been)? (?P<text>{_PAST})",
    ],
}
