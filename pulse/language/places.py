"""Finds the time zone of a place that the owner names, in English, French, Dutch, German or Spanish."""

import re
from functools import cache
from importlib.resources import files
from zoneinfo import ZoneInfo

from canon.text import fold

_WELL_KNOWN = {
    "UTC": "utc, gmt, zulu, universal, greenwich",
    "America/New_York": """et, est, edt, eastern, us eastern, east coast, cote est, oostkust, ostkuste, costa este, ny,
        nyc, new york city, nueva york, manhattan, brooklyn, boston, washington dc, dc, philadelphia, philly, miami,
        orlando, tampa, atlanta, pittsburgh, baltimore, charlotte, raleigh, cleveland, connecticut, delaware, florida,
        floride, maine, maryland, massachusetts, michigan, new england, new hampshire, new jersey, north carolina,
        ohio, pennsylvania, rhode island, south carolina, vermont, virginia, west virginia""",
    "America/Chicago": """ct, cdt, central, us central, austin, dallas, houston, san antonio, minneapolis, nashville,
        new orleans, nouvelle orleans, st louis, kansas city, milwaukee, alabama, arkansas, illinois, iowa, kansas,
        louisiana, minnesota, mississippi, missouri, oklahoma, texas, wisconsin""",
    "America/Denver": "mt, mdt, mountain, salt lake city, boulder, colorado, montana, new mexico, utah, wyoming",
    "America/Los_Angeles": """pt, pst, pdt, pacific, us pacific, pacifique, pacifico, west coast, cote ouest, westkust,
        westkuste, costa oeste, la, sf, san francisco, san fran, bay area, silicon valley, palo alto, san diego,
        seattle, las vegas, vegas, california, californie, kalifornien, nevada, oregon, washington state""",
    "America/Phoenix": "arizona",
    "America/Anchorage": "alaska",
    "Pacific/Honolulu": "hawaii, hawai",
    "America/Toronto": "montreal, ottawa, quebec, ontario",
    "America/Vancouver": "british columbia",
    "America/Edmonton": "calgary, alberta",
    "America/Mexico_City": "cdmx, ciudad de mexico, mexico stad, mexiko stadt",
    "America/Havana": "habana, havane, kuba",
    "America/Bogota": "medellin, colombie, kolumbien",
    "America/Lima": "perou, cusco",
    "America/Guayaquil": "quito, ecuador, equateur",
    "America/Santiago": "chile, chili, santiago de chile",
    "America/Sao_Paulo": "rio, rio de janeiro, brasilia",
    "America/Argentina/Buenos_Aires": "argentina, argentine, argentinie, argentinien",
    "Europe/London": """bst, uk, united kingdom, britain, great britain, british, england, scotland, wales, manchester,
        edinburgh, glasgow, liverpool, oxford, belfast, londres, londen, angleterre, engeland, inglaterra, ecosse,
        schotland, schottland, escocia, royaume uni, verenigd koninkrijk, grossbritannien, reino unido, britse""",
    "Europe/Dublin": "irish, irlande, ierland, irland, irlanda",
    "Europe/Lisbon": "portugal, porto, oporto, lisboa, lisbonne, lissabon",
    "Europe/Brussels": """cet, cest, mez, mesz, central european, belgian, belge, belgische, belgique, belgie, belgien,
        belgica, bruxelles, brussel, bruselas, antwerp, antwerpen, anvers, ghent, gent, gand, leuven, liege""",
    "Europe/Amsterdam": """dutch, nederlandse, holland, nederland, pays bas, niederlande, niederlanden, paises bajos,
        holanda, rotterdam, utrecht, hague, den haag""",
    "Europe/Paris": "french, francaise, frankrijk, frankreich, francia, parijs, lyon, marseille, bordeaux, toulouse",
    "Europe/Berlin": """germany, german, deutsche, deutscher, deutschland, allemagne, duitsland, alemania, berlijn,
        munich, munchen, hamburg, frankfurt, cologne, koln, stuttgart, dusseldorf""",
    "Europe/Madrid": """spain, spanish, espanola, peninsular, espana, espagne, spanje, spanien, barcelona, barcelone,
        seville, sevilla, valencia, malaga, bilbao, mallorca, ibiza""",
    "Atlantic/Canary": "canary islands, canaries, canarias, kanaren, tenerife, teneriffa, gran canaria, lanzarote",
    "Europe/Rome": "italie, italien, italia, roma, rom, milan, milano, milaan, mailand, florence, venice, naples",
    "Europe/Zurich": "swiss, suisse, zwitserland, schweiz, suiza, geneva, geneve, genf, ginebra, basel, bern",
    "Europe/Vienna": "wien, vienne, wenen, viena, osterreich, autriche, oostenrijk",
    "Europe/Prague": "prag, praag, praga, czechia",
    "Europe/Warsaw": "varsovie, warschau, varsovia, krakow, pologne, polen, polonia",
    "Europe/Copenhagen": "copenhague, kopenhagen, danemark, denemarken, dinamarca",
    "Europe/Stockholm": "estocolmo, suede, zweden, schweden, suecia",
    "Europe/Oslo": "norvege, noorwegen, norwegen, noruega",
    "Europe/Helsinki": "finlande, finnland, finlandia",
    "Atlantic/Reykjavik": "islande, ijsland, islandia",
    "Europe/Athens": "eet, eest, athenes, athene, athen, atenas, grece, griekenland, griechenland, grecia, crete",
    "Europe/Istanbul": "estambul, ankara, turquie, turkije, turkei, turquia",
    "Europe/Kyiv": "ukraine, kiev, kiew",
    "Europe/Moscow": "moscou, moskou, moskau, moscu",
    "Asia/Nicosia": "cyprus, chypre, zypern, chipre",
    "Africa/Casablanca": "marrakech, marrakesh, rabat, maroc, marokko, marruecos",
    "Africa/Cairo": "caire, kairo, egypte, agypten, egipto",
    "Africa/Johannesburg": """sast, cape town, kaapstad, kapstadt, ciudad del cabo, afrique du sud, zuid afrika,
        sudafrika, sudafrica""",
    "Asia/Jerusalem": "tel aviv",
    "Asia/Dubai": "uae, abu dhabi",
    "Asia/Qatar": "doha",
    "Asia/Kolkata": "mumbai, bombay, delhi, new delhi, bangalore, bengaluru, chennai, goa, inde, indien",
    "Asia/Bangkok": "phuket, chiang mai, thailande, tailandia",
    "Asia/Ho_Chi_Minh": "hanoi, saigon, ho chi minh city",
    "Asia/Makassar": "bali",
    "Asia/Kuala_Lumpur": "malaysia",
    "Asia/Singapore": "sgt, singapour, singapur",
    "Asia/Hong_Kong": "hkt, hongkong",
    "Asia/Shanghai": "china, chine, beijing, peking, pekin, shenzhen",
    "Asia/Seoul": "kst, korea, south korea, seul, coree du sud, zuid korea, sudkorea, corea del sur",
    "Asia/Tokyo": "jst, tokio, osaka, kyoto, japon, japanese",
    "Australia/Sydney": "aedt, canberra, sidney, new south wales",
    "Australia/Brisbane": "queensland",
    "Pacific/Auckland": """nzst, nzdt, nz, new zealand, wellington, nouvelle zelande, nieuw zeeland, neuseeland,
        nueva zelanda""",
}
"""What tzdata lacks. A country or state is here if nearly all its people keep one clock. CST and IST are several."""
_IN_TWO_PLACES = ("georgia", "cordoba", "merida", "la rioja", "san juan", "san luis", "center", "easter", "christmas")
_BEFORE_A_PLACE = re.compile(r"(?:in|on|to|at|the|en|a|aux?|naar|nach|de[nrl]?|die|het|du?|l[ae]?|el|heure|hora) ")
_AFTER_A_PLACE = re.compile(r"(?: (?:standard|daylight|summer|local|time|zone|timezone|tijd|zeit|ortszeit))+$")
_OFFSET = re.compile(r"(?:utc|gmt) ?(?P<sign>[+-]) ?(?P<hours>0?\d|1[0-2])(?::?00)?")


def zone_of(place: str) -> ZoneInfo | None:
    """Return the zone of a city, country, region or named zone, or None if it is unknown or could be several."""
    if offset := _OFFSET.fullmatch(fold(place).strip()):
        return ZoneInfo(f"Etc/GMT{-int(offset['sign'] + offset['hours']):+}")  # tzdata has these signs reversed.
    name = _AFTER_A_PLACE.sub("", _plain(place))
    while name not in _zones() and (lead := _BEFORE_A_PLACE.match(name)):
        name = name[lead.end() :]
    # German and Dutch make an adjective of a city: "Londoner Zeit", "Londense tijd".
    zone = _zones().get(name) or _zones().get(re.sub(r"er$|(?<=\w{4})se$", "", name))
    return ZoneInfo(zone) if zone else _zone_of_both(place)


def _zone_of_both(place: str) -> ZoneInfo | None:
    """Read "Austin, Texas". The wider place decides, since Paris, Texas is not in France."""
    _, comma, wider = place.partition(",")
    return zone_of(wider) if comma else None


def _plain(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+|\+", fold(name).replace(".", "")))


@cache
def _zones() -> dict[str, str]:
    zones: dict[str, str] = {}
    by_country: dict[str, list[str]] = {}
    for country, _, zone, *_ in _table("zone.tab"):
        by_country.setdefault(country, []).append(zone)
        zones[_plain(zone)] = zones[_plain(zone.rpartition("/")[2])] = zone
    for country, name in _table("iso3166.tab"):
        if len(by_country.get(country, ())) == 1:
            zones[_plain(name)] = zones[_plain(name.replace("&", "and"))] = by_country[country][0]
    zones |= {name.strip(): zone for zone, names in _WELL_KNOWN.items() for name in names.split(",")}
    return {name: zone for name, zone in zones.items() if name not in _IN_TWO_PLACES}


def _table(name: str) -> list[list[str]]:
    lines = files("tzdata").joinpath("zoneinfo", name).read_text(encoding="utf-8").splitlines()
    return [line.split("\t") for line in lines if not line.startswith("#")]
