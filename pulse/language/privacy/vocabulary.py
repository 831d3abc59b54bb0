"""The words that mark a secret, and those that tell it from ordinary text, without case or accents.

Each list has English, French, Dutch, German and Spanish, in that order. They are used together, since a short message
does not show its language and people mix them.
"""


def _words(*languages: str) -> frozenset[str]:
    return frozenset(" ".join(languages).split())


# Cues. An underscore joins the words of one. One of ENDINGS may also end a compound, as in "Türcode".

PASSPHRASES = _words(
    "passphrase pass_phrase seed_phrase seed_words recovery_phrase recovery_words secret_phrase mnemonic",
    "phrase_secrete phrase_de_passe phrase_de_recuperation",
    "wachtzin wachtwoordzin herstelzin geheime_zin",
    "passsatz merksatz wiederherstellungsphrase",
    "frase_secreta frase_de_paso frase_de_contrasena frase_semilla frase_de_recuperacion frase_de_acceso",
)
"""What is a sentence, and so may hold any word."""
SEEDS = _words(
    "seed recovery mnemonic", "recuperation", "herstelzin", "wiederherstellungsphrase", "semilla recuperacion"
)
"""What marks a phrase of twelve words or more."""
PASSWORDS = _words(
    """password passwords pasword passwd pword pwd pw p/w pswd psw pass_word passcode pass_code passkey psk codeword
    code_word secret_word magic_word safe_word memorable_word security_answer secret_answer security_question
    maiden_name""",
    "mot_de_passe mots_de_passe mot-de-passe motdepasse mdp mot_secret reponse_secrete question_secrete",
    "wachtwoord wachtwoorden paswoord ww codewoord geheim_woord beveiligingsvraag",
    "passwort passworter passworts kennwort kennworter codewort losungswort sicherheitsfrage",
    "contrasena contrasenas contrasenya palabra_secreta respuesta_secreta pregunta_secreta",
)
"""What may be any word."""
PINS = _words(
    """pin pins pincode otp totp 2fa mfa puk cvv cvv2 cvc cvc2 ccv cid csc ssn social_security_number
    card_number account_number sort_code routing_number iban security_number last_four last_4_digits three_digits""",
    "digicode cryptogramme nip numero_de_carte numero_de_compte",
    "kaartnummer rekeningnummer bsn rijksregisternummer",
    "geheimzahl geheimnummer tan mtan prufziffer prufnummer prufzahl kartennummer kontonummer",
    "numero_secreto numero_de_tarjeta numero_de_cuenta",
)
"""What is digits, however few."""
CODES = _words(
    "code codes token tokens key keys apikey bearer secret combination combo pass",
    "cle clef jeton combinaison",
    "sleutel cijfercombinatie combinatie",
    "schlussel kombination zahlenkombination",
    "codigo codigos clave claves llave combinacion contra",
)
"""What is as often harmless. Its value must look like a code, unless a word of ACCESS stands by."""
COMMON = _words("key keys pass secret combination combo", "cle", "combinatie", "kombination", "clave claves contra")
"""Those of CODES that are mostly plain words, so that only a value right beside them counts."""
SHORT_FOR_PASSWORD = _words("pass", "", "", "", "clave contra")
CHECK_DIGITS = _words("cvv cvv2 cvc cvc2 ccv csc", "cryptogramme", "", "prufziffer prufnummer prufzahl")
ENDINGS = ("password", "wachtwoord", "paswoord", "passwort", "kennwort", "code", "sleutel", "schlussel", "token")
LOGINS = _words(
    "login logins logon credentials creds", "identifiants", "inlog inloggegevens", "zugangsdaten", "credenciales"
)
USERS = _words(
    "user username login ssid wifi wi-fi",
    "identifiant utilisateur",
    "gebruiker gebruikersnaam",
    "benutzer wlan",
    "usuario",
)
"""What makes a password of the "pass" or "key" that follows."""
ACCESS = _words(
    """access activation admin alarm api app auth authentication authenticator authorization backup bank building card
    client confirmation decryption door encryption entry garage gate keypad keysafe licence license lock lockbox login
    master meeting network one-time padlock phone private product recovery reset router safe secret security sms ssh
    unlock verification voicemail vpn wep wi-fi wifi wpa wpa2 zoom""",
    "acces alarme cadenas carte coffre connexion entree immeuble portail porte reseau secours securite validation",
    "beveiliging deur herstel inlog kluis netwerk poort slot toegang verificatie voordeur",
    """aktivierung anmelde bestatigung einmal freischalt haustur lizenz netzwerk schloss sicherheit tor tresor tur
    verifizierung wiederherstellung wlan zugang""",
    """acceso activacion alarma banco candado confirmacion correo cuenta portal puerta red secreta seguridad
    verificacion""",
)
LOCKS = _words(
    "alarm door gate garage safe lock lockbox padlock keypad unlock disarm",
    "alarme porte portail coffre cadenas deverrouiller",
    "deur poort kluis slot ontgrendelen",
    "alarmanlage tur tor tresor schloss entsperren",
    "alarma puerta candado desbloquear",
)
"""What makes a code of the number in "open the gate with 2580"."""
HARMLESS = _words(
    """accounting area article bar billing budget class color colour company cost country course
    currency customs diagnosis dialing dialling dress error event exit fault hs item job legal nace part post postal
    project qr reason response return sic source status swift tariff tax ticker vat zip""",
    "ape barre barres civil comptable erreur naf pays penal projet travail vestimentaire",
    "artikel bron fout kleur kosten land streepjes",
    "fehler farb kostenstellen lander projekt quell strich",
    "barras fuente pais proyecto punto puntos palabra palabras fecha fechas",
)
"""What makes a code no secret."""

# The grammar between a cue and its value.

IS = _words(
    "is are was be becomes remains reads it's its that's",
    "est sont etait sera devient reste c'est",
    "zijn wordt luidt blijft",
    "ist sind war lautet lauten heisst bleibt",
    "es son era sigue",
)
CHANGING_INTO = {
    _words("change changed changing set setting reset update updated switch switched"): _words("to as into from"),
    _words(
        "changer changez change modifier modifie remplacer remplace mettre mets mis reinitialiser reinitialise definir"
    ): _words("en par a pour"),
    _words(
        """wijzig wijzigen gewijzigd verander veranderen veranderd zet zetten gezet instellen ingesteld aanpassen
        aangepast resetten gereset"""
    ): _words("naar in op van"),
    _words(
        "andern andere geandert setzen setze setz gesetzt umstellen umgestellt stell stelle zurucksetzen zuruckgesetzt"
    ): _words("auf zu in von"),
    _words("cambiar cambia cambie cambiado cambiada cambies poner pon puesto actualizar actualiza restablecer"): _words(
        "a por"
    ),
}
"""Verbs of changing, and the words that lead from them to the new value."""
CHANGING = frozenset[str]().union(*CHANGING_INTO)
AS = _words("as", "comme", "als", "como")
FOR = _words("for to", "pour", "voor om", "fur zum", "para")
AND = _words("and", "et", "en", "und", "y")
BUT = _words("but if because so when who", "mais quand", "maar wanneer", "aber wenn", "pero cuando")
WHICH = _words("it it's its which", "c'est", "dat die", "das", "que es")
"""What takes up a cue again after a comma."""
IN_SAYINGS = _words("i you we it will can let", "il", "ik", "ich", "yo")
"""The few of CLOSERS that a passphrase is likely to hold."""
INDEFINITE = _words("a an", "un une", "een", "ein", "una")
WITH = _words("with", "avec", "met", "mit", "con")
ENTERING = _words(
    "enter type dial",
    "tape tapez taper saisis saisir saisissez compose",
    "toets typ invoeren invullen ingeven intypen instellen",
    "tippe eingeben eintragen eintippen",
    "teclea teclear introduce introducir",
)
"""What makes a code of even a short number or a plain word."""
USING = (WITH | ENTERING) | _words(
    "using use try put input",
    "utilisant utilise utilisez utiliser entre entrer essaie essayer",
    "gebruik gebruiken probeer vul voer",
    "nimm nutze benutze verwende verwenden benutzen gib probier versuch tipp",
    "mete meter poner usando utilizando usa usar utiliza utilizar prueba escribe pon",
)
HANDLING = USING | CHANGING
ADVERBS = _words(
    "now just still simply currently actually always probably also again",
    "maintenant toujours desormais simplement juste donc",
    "nu nog steeds gewoon voortaan trouwens dus",
    "jetzt nun immer noch einfach ubrigens",
    "ahora siendo simplemente",
)
ARTICLES = _words(
    "the a an my your our his her their this that these those",
    "le la les un une mon ma mes ton ta tes votre vos notre nos ce cet cette sa du des",
    "de het een mijn je jouw uw ons onze haar hun dit dat deze die",
    "der das den dem ein eine einen einem mein meine meinen meinem dein deine deinem ihr ihre unser unsere unserem",
    "el los las una mi mis tu tus su sus nuestro nuestra este esta del al",
)
LINKS = _words(
    "and or for of on in at to from with into as about over under via per",
    "et ou pour sur dans a au aux avec par chez sous en",
    "voor van op naar met aan bij uit om",
    "und oder fur furs von vom auf im am an mit zu zum zur bei beim aus ins",
    "y o para con por sobre",
)
"""Prepositions and conjunctions that a passphrase may hold as well."""
GRAMMAR = ARTICLES | LINKS
DAYS = _words(
    """today tonight tomorrow yesterday monday tuesday wednesday thursday friday saturday sunday noon next asap eod
    later soon""",
    "aujourd'hui demain hier lundi mardi mercredi jeudi vendredi samedi dimanche partir",
    "vandaag vanavond morgen gisteren maandag dinsdag woensdag donderdag vrijdag zaterdag zondag volgende straks",
    "heute gestern montag dienstag mittwoch donnerstag freitag samstag sonntag nachste nachsten",
    "hoy manana ayer lunes martes miercoles jueves viernes sabado domingo",
)
CLOSERS = DAYS | _words(
    """by before after until till when once if so because but then which while since unless please pls plz thanks thank
    thx cheers regards can could would will should must let i i'll i'm i've you we they he she it now again btw""",
    """avant apres d'ici quand si mais puis car parce que qui stp svp s'il merci peux peux-tu pouvez pouvez-vous
    pourrais-tu pourriez-vous j'ai vous nous il elle maintenant""",
    """vanaf tot zodra wanneer als maar dan want zodat alsjeblieft alstublieft aub graag bedankt dank groeten kun kan
    kunt wil zou ik jij wij nu instellen invoeren invullen ingeven intypen gebruiken proberen inloggen aanmelden
    herstarten openen wijzigen veranderen aanpassen zetten resetten doorgeven doorsturen sturen gewijzigd veranderd
    gezet ingesteld aangepast""",
    """bis ab vor nach wenn sobald aber dann damit weil bitte danke gruss kannst konnen konntest konnten ich wir sie
    jetzt neu ein eingeben eintragen einloggen anmelden andern setzen zurucksetzen umstellen verwenden benutzen nutzen
    probieren offnen schicken senden geandert gesetzt umgestellt zuruckgesetzt""",
    "antes despues hasta desde cuando pero luego porque favor porfa gracias puedes puede podrias podria yo ahora",
)
"""What begins the rest of the sentence, and so ends a value of several words."""
VERBS = _words(
    """being been has have had do does did doesn't don't didn't isn't wasn't won't can't
    cannot may might need needs works""",
    "n'est n'a marche fonctionne doit va ete",
    "staat ligt zit werkt klopt moet mag heeft heb",
    "steht liegt funktioniert geht stimmt muss darf soll hat habe wird wurde",
    "funciona tiene debe ha he se esta",
)
"""What follows a password as the subject of a sentence."""
NOT = _words("not no never too", "pas ne trop", "niet geen te", "nicht kein", "demasiado")
GREETINGS = _words(
    "hi hello hey dear sure ok yes", "bonjour salut oui", "hoi dag beste ja", "hallo liebe lieber", "hola"
)
NEW = _words("new", "nouveau", "nieuwe", "neue", "nueva")
POINTING = (IS | USING | ADVERBS | NEW) | _words(
    "it the one here you go should", "le voici", "het dat die hier", "das er", "la aqui"
)
"""What leads up to a secret that the sentence before has named: "the new one is"."""
ORDINARY = (IS | CHANGING | USING | ADVERBS | ARTICLES | LINKS | CLOSERS | VERBS | NOT | GREETINGS) | _words(
    """yes no ok okay sure sorry not never none nothing something anything what what's where how why
    who here here's there below above attached enclosed following follows me us them him one ones same different new old
    other another wrong right correct incorrect invalid valid expired expires expire expiring expiry expiration weak
    strong stronger long longer short too very really only all any each every both some more case case-sensitive
    sensitive required needed necessary optional missing lost forgotten forgot unknown blank empty unchanged good bad
    fine ready secure safe private confidential secret temporary default
    work worked working broken locked blocked
    stored saved written printed sent given shared provided assigned issued included generated created entered used
    protected protection compromised leaked coming going somewhere inside ready available out up off back first last
    resets changes manager managers management policy policies link links field fields prompt page screen box form
    file files list rules requirements recovery request requests issue issues problem problems security information
    info hint length strength rotation sharing vault help email mail number id username user name account access
    authentication hash hashing flow feature bug setup check send give get got keep gets stopped seems ends starts
    contains like than without through within during immediately regularly separately yet anymore instead
    application applications time times twice once click follow visit go select contact call review reviews base
    quality guidelines handling validation setting settings checking logging testing expiring uses""",
    """bonjour salut oui non plus rien quel quelle quoi voici voila ci-dessous ci-joint moi toi lui
    meme nouveau nouvelle ancien faux mauvais bon incorrect errone expire oublie perdu trop tres faible requis
    obligatoire provisoire temporaire bloque ecrit note indique envoye celui actuel
    administrateur rapidement distance fort securise complexe""",
    """hoi hallo dag beste ja nee niet geen niets wat waar welk hier hieronder hetzelfde nieuw nieuwe oud oude fout
    verkeerd onjuist juist goed verlopen verloopt vergeten kwijt te erg zwak nodig verplicht tijdelijk geblokkeerd
    even eens ook al opnieuw mij me er mailen geven delen vernieuwen herstellen
    opvragen opzoeken""",
    """liebe lieber nein nicht kein nichts wo wie welches unten anbei dasselbe gleiche neue neues alt alte falsch
    richtig ungultig abgelaufen lauft vergessen verloren sehr schwach notig erforderlich gesperrt
    mal auch schon leider nochmal mir dir uns geben mitteilen erneuern zusenden
    weitergeben raussuchen geschutzt""",
    """hola nada cual donde como aqui abajo adjunta misma mismo nueva nuevo antigua vieja incorrecta correcta erronea
    caducada caduca caducado olvidada olvidado perdida muy demasiado debil necesaria obligatoria temporal provisional
    bloqueada te lo ya tambien actual otra primera segura fuerte""",
)
"""What people say about a password, and so is not the password."""

# Numbers.

DIGITS = _words(
    "zero oh one two three four five six seven eight nine",
    "un deux trois quatre cinq sept huit neuf",
    "nul een twee drie vier vijf zes zeven acht negen",
    "null eins zwei zwo drei funf sechs sieben neun",
    "cero uno dos tres cuatro cinco seis siete ocho nueve",
)
REFERENCES = _words(
    """invoice invoices inv order orders po pr ticket tickets issue case claim ref reference booking reservation flight
    train room suite floor seat unit apartment apt box contract deal quote policy parcel package shipment tracking
    receipt bill item part sku isbn serial version build release docket file job project request form section page
    postcode zip error""",
    "facture factures commande devis dossier contrat vol chambre salle colis billet bon postal cedex",
    "factuur facturen bestelling bestel offerte vlucht kamer zaal lokaal pakket boeking referentie kenmerk",
    """rechnung rechnungen bestellung bestell auftrag angebot vertrag vorgang flug zimmer raum sendung buchung
    aktenzeichen plz postleitzahl""",
    "factura facturas pedido pedidos presupuesto contrato expediente vuelo habitacion sala reserva referencia envio cp",
)
"""What a harmless number is the number of."""
NUMBER = _words("number numbers no nos num nr n° nº id", "numero", "nummer", "", "")
UNITS = _words(
    """eur euro euros usd dollar dollars gbp pound pounds chf units pieces copies shares people users rows words miles
    km kg tons tonnes kwh mw mwh mmbtu dth barrels""",
    "exemplaires unites personnes",
    "stuks exemplaren mensen",
    "stuck einheiten personen franken",
    "dolares unidades personas ejemplares",
)
AMOUNTS = _words(
    "eur usd gbp chf amount total budget price pay cost costs salary volume",
    "montant prix payer",
    "bedrag totaal prijs",
    "betrag summe preis",
    "importe precio pagar",
)
PHONES = _words(
    "call ring phone tel telephone mobile cell fax dial text whatsapp ext extension",
    "appelle appeler appelez appelle-moi rappeler portable poste",
    "bel bellen telefoon telefoonnummer gsm toestel",
    "ruf rufen anrufen telefon telefonnummer handy durchwahl",
    "llama llamar llamame telefono movil tfno",
)
