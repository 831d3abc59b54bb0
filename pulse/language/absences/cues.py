"""The words that tell what a day in a sentence about an absence is the day of.

Each pattern is in lower case, without accents, and with spaces for apostrophes and hyphens. They apply in order.

- AWAY, LEAVE, BACK: being away, setting off, and returning.
- HERE: being at work or in reach. After NOT it is AWAY, and with AGAIN it is BACK.
- OTHER: something else that has a day, such as a meeting or a deadline.
- PAST: the clause tells of what is over.
- VAGUE: the day beside it is not the very day, or is an exception.
- ONLY: as in "I only come on Monday", where the day is no day away.
- BREAK: another clause begins.
- HOUR: a time of day.

What stands in capitals beyond these is English for the wordbook's gaps.
"""

from pulse.language.deeds import LanguageCode

CUES: dict[LanguageCode, tuple[tuple[str, str], ...]] = {
    "en": (
        ("_", r"i a?m|(?:april|may|june|august)(?= (?:is|will|has|was|s)\b)"),
        ("", r"at least"),
        ("BACK", r"(?<=, )home"),
        ("NOT", r"not|\w+n t|wont|cant|dont|cannot|no longer|unable"),
        ("OTHER", r"(?:get|getting|come|call|write|report|be) back (?:to|with) (?:you|u|him|her|them|me|us)"),
        ("OTHER", r"(?:call|ring|phone) (?:\w+ )?back|return (?:your|all|the|it|this|calls)"),
        ("LEAVE", r"(?:go|going|heading|flying|fly) (?:back )?home|(?:go|going|heading) back to(?! work| the office)"),
        ("BACK", r"back(?! to back| up)|return(?:s|ing)?|rejoin\w*|resum(?:e|es|ing)|(?:get|be|come|NOT) home"),
        (
            "AWAY",
            r"(?:on|of|my|his|her|annual|sick|\w+ity|parental|family|medical|earned|study|casual|take|taking) leave",
        ),
        ("LEAVE", r"leav(?:e|es|ing)|depart\w*|(?:fly|flies|flying|head|heading|set|setting) (?:out|off|to)|sail"),
        ("LEAVE", r"(?:go|goes|going) (?=AWAY|on (?:vac|hol))\w+|off to|starts|begins|commences"),
        (
            "AWAY",
            r"""out(?:\ of\ (?:the\ |my\ )?(?:office|town|country|station))?|off|away|ooo|oof|pto|vacation\w*|holidays?
            |hols|absen(?:t|ce)|gone|travell?ing|trip|abroad|overseas|sabbatical|honeymoon|offline|sick
            |un(?:available|reachable)|a/l""",
        ),
        ("HERE", r"(?:in|at|into) (?:the |my )?(?:office|desk|work)|here|available|reachable|in town"),
        ("HERE", r"be (?:in|around)(?= (?:on|until|till?|from|between|today|tomorrow|next|this|\w+day)\b|\W*$)"),
        (
            "OTHER",
            r"""meet(?:ings?)?|deadline|due|call|send|sent|submit\w*|repl(?:y|ies)|respon\w+|discuss\w*|talk|speak|see
            |(?:re)?schedule|postpone\w*|move[ds]?|cancel\w*|deliver\w*|invoice|report|review|interview|appointment
            |birthday|party|finish\w*|sign|pay|miss|let\ s|let\ (?:me|us)\ know|need|needs|contact|e?mail|message""",
        ),
        ("PAST", r"was|were|had|returned|went|got BACK|took"),
        ("VAGUE", r"except|apart from|other than|most of|part of|some ?time|some point|either|every|half (?:a )?day"),
        ("VAGUE", r"(?:first|second|third|fourth|last) (?:week|half) (?:in|of)"),
        ("BREAK", r"but|so|if|because|as(?! of| from)|while|when|which|although|though|however|please|then|unless"),
        ("STARTING", r"w\.e\.f|with effect from|effective|as from|beginning(?! of)|commencing"),
        ("THROUGH", r"(?:up )?(?:to|until) and including|through to|thru to|up to"),
        ("END OF MONTH", r"month end"),
        ("NEXT 2 WEEKS", r"next fortnight"),
        ("NEXT 1 MONTH", r"(?<=for the )next month"),
        ("NEXT 1 WEEK", r"(?<=for the )next week"),
        ("ALL", r"entire|whole"),
    ),
    "fr": (
        ("ONLY", r"que(?= le \d| \w+di\b| demain)"),
        ("VAGUE", r"semaine la"),
        ("BACK", r"(?<!aller )retour|revien\w+(?! vers)|revenir|rentre(?:s|nt|r\w*)?|repren\w+|reprise|reintegre\w*"),
        ("LEAVE", r"par[st]|partons|partent|partir(?:ai|a|ons)|depart|envole|embarque|decolle|commence|debute"),
        (
            "AWAY",
            r"""abs|absente?s?|absence|conges?|vacances|deplacement|voyage|arret|rtt|in(?:disponible|dispo|joignable)s?
            |hors\ du\ bureau|pas\ la|ooo|off|ferme[es]*|repos""",
        ),
        ("NOT", r"pas|ne|n"),
        ("HERE", r"au bureau|disponible|dispo|joignable|presente?|travaille"),
        ("AGAIN", r"[ad]e? nouveau"),
        (
            "OTHER",
            r"""reunion|rendez\ vous|rdv|echeance|delai|date\ limite|envo[iy]\w*|repond\w*|\w*appel\w*|livr\w+|facture
            |rapport|entretien|anniversaire|report\w+|decal\w+|annul\w+|voi[rt]|contact\w*|vers\ (?:vous|toi)""",
        ),
        ("PAST", r"etai[st]|etions|etaient|ai ete"),
        ("VAGUE", r"sauf(?! changement| imprevu)|autour d[eu]|chaque|tous les|demi journee|en (?:huit|8|quinze)"),
        ("BREAK", r"mais|donc|si|car|parce|puisque|comme|quand|alors|merci|puis|ensuite|veuillez"),
        ("2 WEEKS", r"(?:quinze|15) jours"),
        ("SEPTEMBER", r"(?<=\d )sept|(?<=\der )sept"),
    ),
    "nl": (
        ("ONLY", r"pas"),
        ("BACK", r"terug(?! ?bel)|hervat\w*"),
        ("LEAVE", r"vertrek\w*|vlieg\w*|begint|start"),
        (
            "AWAY",
            r"""afwezig\w*|\w*vakantie|\w*verlof|weg|vrij|\w*reis|buitenland|uitlandig|onbereikbaar|ziek|ooo|gesloten
            |out\ of\ (?:the\ )?office|er\ niet|snipperdag|tussenuit""",
        ),
        ("NOT", r"niet|geen"),
        (
            "HERE",
            r"aanwezig|bereik(?:baar|en)|beschikbaar|op kantoor|aan het werk|aan de slag|thuis|bureau|ben (?:ik )?er",
        ),
        ("AGAIN", r"weer|opnieuw"),
        (
            "OTHER",
            r"""vergadering|overleg|afspraak|meeting|deadline|stu(?:ur|ren)|\w*antwoord\w*|reageer|bel(?:len)?|factuur
            |rapport|\w*lever\w*|verjaardag|verzet\w*|verplaats\w*|\w*spreken|contact""",
        ),
        ("PAST", r"was|waren|geweest"),
        ("VAGUE", r"behalve|elke|iedere|halve dag|ergens in|helft"),
        ("BREAK", r"maar|dus|als|omdat|want|wanneer|terwijl|graag|daarna|gelieve"),
        ("MID", r"half(?= [a-z])"),
        ("OF", r"vd|v/d"),
        ("NEXT", r"vlgnde"),
        ("1", r"een(?= (?:dag|week|maand))"),
    ),
    "de": (
        ("ONLY", r"erst"),
        ("BACK", r"zuruck|zurueck|ruckkehr|retour"),
        ("LEAVE", r"fliege\w*|fahre\w*|abreise|beginnt|startet|trete"),
        (
            "AWAY",
            r"""abwesen\w+|\w*urlaub|\w*ferien|weg|frei|verreist|\w+reise|unterwegs|krank\w*|elternzeit|mutterschutz
            |karenz|ooo|ausser\ haus|out\ of\ (?:the\ )?office|offline|geschlossen|fehle|raus|sabbatical""",
        ),
        ("NOT", r"nicht|nich|kein\w*"),
        ("HERE", r"erreich(?:bar|en)|im (?:buro|haus|dienst)|da|verfugbar|anwesend|am (?:platz|schreibtisch)|hier"),
        ("AGAIN", r"wieder|widder"),
        (
            "OTHER",
            r"""\w*termin|besprechung|meeting|sitzung|frist|deadline|abgabe|schick\w*|sende\w*|\w*antwort\w*|melde\w*
            |\w*ruf\w*|rechnung|bericht|liefer\w*|geburtstag|verschieb\w*|treffen|\w*sprechen""",
        ),
        ("PAST", r"war|waren|gewesen"),
        ("VAGUE", r"ausser|jede[nr]?|halben tag|irgendwann|halfte|ubernachste[nr](?! woche)"),
        ("BREAK", r"aber|also|wenn|falls|weil|denn|deshalb|daher|bitte|danach|dass|guten morgen"),
        ("NEXT", r"na(?= woche)"),
    ),
    "es": (
        ("ONLY", r"recien"),
        ("BACK", r"vuelv[oe]n?|volve(?:mos|r\w*)|de vuelta|regres\w+|re?incorpor\w+|reaparezco|retom\w+"),
        ("LEAVE", r"me voy|nos vamos|se va|salgo|salimos|vuelo|viajo|me marcho|empieza|comienza|inicia|arranca"),
        (
            "AWAY",
            r"""fuera(?:\ de\ (?:la\ )?oficina)?|ausen\w+|vacacion\w+|viaje|baja|permiso|licencia|libr[eo]|ooo|falto
            |descanso|excedencia|no\ (?:estoy|estare|esta|estara|voy|vengo)""",
        ),
        ("NOT", r"no"),
        ("HERE", r"en la oficina|disponible|localizable|aqui"),
        ("AGAIN", r"de nuevo|otra vez"),
        (
            "OTHER",
            r"""reunion|junta|cita|plazo|fecha\ limite|entrega\w*|envi\w+|mand[ao]\w*|respond\w+|contest\w+|llam\w+
            |factura|informe|cumple\w*|aplaz\w+|cancel\w+|habl\w+|vemos|contact\w+""",
        ),
        ("PAST", r"estuv\w+|estaba\w*|he estado"),
        ("VAGUE", r"excepto|salvo|menos|cada|todos los|medio dia|quincena|semana santa|semana de(?= [a-z])"),
        ("BREAK", r"pero|asi que|si|porque|ya que|cuando|mientras|por favor|luego|aunque"),
        ("HOUR", r"las? \d\d?(?::\d\d)?(?! (?:sem|prox))"),
        ("TOMORROW AND DAY AFTER TOMORROW", r"manana y pasado(?: manana)?"),
        ("2 WEEKS", r"(?:quince|15) dias"),
    ),
}
