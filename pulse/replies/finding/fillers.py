"""The words of a reply that say nothing of which Task is meant."""

from pulse.language.english import word_set
from pulse.language.tokens import plain_words

ANY_TASK = word_set("task tasks one thing things stuff todo item deadline")
_IN_OTHER_LANGUAGES = word_set("""
    le la les l un une du des de d au aux mon ma mes ce cet cette pour avec a chez truc tache
    het een van mijn m n die dat voor met aan naar ding taak
    der das den dem ein eine einen mein meine meinen fur mit vom von zum zur sache aufgabe
    el los las lo del al una mi mis para con tarea
""")


def is_telling(word: str) -> bool:
    return not (ANY_TASK | _IN_OTHER_LANGUAGES).issuperset(plain_words(word))
