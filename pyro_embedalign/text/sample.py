"""A synthetic English-French corpus with known links, drawn from a small seeded grammar.

It is not real text: it shows that a model learns, and says nothing about accuracy on real corpora.
"""

import random
from typing import NamedTuple


class SamplePair(NamedTuple):
    l1: list[str]
    l2: list[str]
    links: frozenset[tuple[int, int]]  # 0-based, English index first


# English: (masculine, feminine)
_DETERMINERS = {
    "the": ("le", "la"),
    "a": ("un", "une"),
    "this": ("ce", "cette"),
    "my": ("mon", "ma"),
    "our": ("notre", "notre"),
    "your": ("votre", "votre"),
}
_ADJECTIVES = {
    "big": ("grand", "grande"),
    "large": ("grand", "grande"),
    "small": ("petit", "petite"),
    "little": ("petit", "petite"),
    "old": ("vieux", "vieille"),
    "young": ("jeune", "jeune"),
    "happy": ("content", "contente"),
    "glad": ("content", "contente"),
    "tired": ("fatigué", "fatiguée"),
    "shy": ("timide", "timide"),
    "red": ("rouge", "rouge"),
    "green": ("vert", "verte"),
    "black": ("noir", "noire"),
    "white": ("blanc", "blanche"),
    "fresh": ("frais", "fraîche"),
    "delicious": ("délicieux", "délicieuse"),
    "famous": ("célèbre", "célèbre"),
    "muddy": ("boueux", "boueuse"),
    "sandy": ("sablonneux", "sablonneuse"),
    "national": ("national", "nationale"),
    "private": ("privé", "privée"),
    "daily": ("quotidien", "quotidienne"),
    "local": ("local", "locale"),
    "blank": ("vierge", "vierge"),
    "monthly": ("mensuel", "mensuelle"),
    "detailed": ("détaillé", "détaillée"),
    "crumpled": ("froissé", "froissée"),
    "torn": ("déchiré", "déchirée"),
}
_BEFORE_NOUN = {"big", "large", "small", "little", "old", "young"}

# Kind: (adjectives, nouns as "synonym/synonym:French:gender"). French nouns start with a consonant, to avoid elision.
_NOUNS = {
    "person": (
        "young old happy glad tired shy famous",
        "doctor/physician:médecin:m teacher:professeur:m woman:femme:f girl:fille:f boy/lad:garçon:m "
        "baker:boulanger:m sister:sœur:f mother:mère:f",
    ),
    "animal": ("big small little black white tired", "dog:chien:m cat:chat:m horse:cheval:m goat:chèvre:f"),
    "vehicle": ("big large small old red green black white", "car/automobile:voiture:f bicycle/bike:vélo:m"),
    "furniture": ("big large small old red green black white", "table:table:f sofa/couch:canapé:m"),
    "food": ("little large fresh delicious", "apple:pomme:f cake:gâteau:m cheese:fromage:m"),
    "text": ("old famous little", "book:livre:m poem:poème:m"),
    "place": ("big large small old famous", "house:maison:f garden:jardin:m shop/store:magasin:m"),
    # One kind for each sense of an ambiguous word. The two senses share no adjective.
    "shore": ("muddy sandy", "bank/shore:rive:f"),
    "lender": ("national private", "bank/lender:banque:f"),
    "newspaper": ("daily local", "paper/newspaper:journal:m"),
    "sheet": ("blank white", "paper/sheet:feuille:f"),
    "invoice": ("monthly detailed", "bill/invoice:facture:f"),
    "banknote": ("crumpled torn", "bill/banknote:billet:m"),
}
_AMBIGUOUS = {"bank", "paper", "bill"}

# (English synonyms, the form after "does not", French, kinds of subject, kinds of object)
_VERBS = [
    ("buys purchases", None, "achète", "person", "vehicle furniture food text newspaper"),  # negation would elide
    ("sells", "sell", "vend", "person", "vehicle furniture animal food text"),
    ("sees", "see", "voit", "person animal", "person animal vehicle place shore lender"),
    ("finds", "find", "trouve", "person", "animal text sheet invoice banknote lender shore"),
    ("reads", "read", "lit", "person", "text newspaper invoice"),
    ("eats", "eat", "mange", "person animal", "food"),
    ("repairs fixes", "repair", "répare", "person", "vehicle furniture"),
    ("folds", "fold", "plie", "person", "sheet newspaper banknote"),
    ("leaves", "leave", "quitte", "person animal", "place shore lender"),
    ("draws sketches", "draw", "dessine", "person", "person animal place vehicle"),
]
_PREPOSITIONS = [("in", "dans", "place"), ("behind", "derrière", "place lender"), ("on", "sur", "shore")]


def generate(count: int, seed: int) -> list[SamplePair]:
    """Draw `count` lower-case sentence pairs. The same seed always gives the same pairs."""
    rng = random.Random(seed)
    return [_sentence(rng) for _ in range(count)]


def _sentence(rng: random.Random) -> SamplePair:
    synonyms, infinitive, french, subjects, objects = rng.choice(_VERBS)
    negated = infinitive is not None and rng.random() < 0.25
    # After a negation "un" would have to become "de". No repeats, so that each determiner has one possible link.
    determiners = rng.sample([word for word in _DETERMINERS if not (negated and word == "a")], 3)
    if infinitive and negated:
        verb = SamplePair(["does", "not", infinitive], ["ne", french, "pas"], frozenset({(1, 0), (1, 2), (2, 1)}))
    else:
        verb = _word(rng.choice(synonyms.split()), french)
    sentence = _join(_noun_phrase(rng, determiners[0], subjects), verb, _noun_phrase(rng, determiners[1], objects))
    # "Leaves the shore in the garden" makes no sense, so only verbs that take no place as object get a location.
    if len(sentence.l1) <= 8 and "shore" not in objects and rng.random() < 0.5:
        english, french, kinds = rng.choice(_PREPOSITIONS)
        sentence = _join(sentence, _word(english, french), _noun_phrase(rng, determiners[2], kinds))
    return sentence


def _noun_phrase(rng: random.Random, determiner: str, kinds: str) -> SamplePair:
    adjectives, nouns = _NOUNS[rng.choice(kinds.split())]
    synonyms, french, gender = rng.choice(nouns.split()).split(":")
    english = rng.choice(synonyms.split("/"))
    form = "mf".index(gender)
    article, noun = _word(determiner, _DETERMINERS[determiner][form]), _word(english, french)
    # An ambiguous noun always has an adjective, which gives away its sense.
    if english not in _AMBIGUOUS and rng.random() < 0.5:
        phrase = noun
    else:
        adjective = rng.choice(adjectives.split())
        translation = _ADJECTIVES[adjective][form]
        if adjective in _BEFORE_NOUN:
            phrase = _join(_word(adjective, translation), noun)
        else:
            phrase = SamplePair([adjective, english], [french, translation], frozenset({(0, 1), (1, 0)}))
    if determiner == "a" and phrase.l1[0][0] in "aeiou":
        article = article._replace(l1=["an"])
    return _join(article, phrase)


def _word(english: str, french: str) -> SamplePair:
    return SamplePair([english], [french], frozenset({(0, 0)}))


def _join(*parts: SamplePair) -> SamplePair:
    l1: list[str] = []
    l2: list[str] = []
    links: set[tuple[int, int]] = set()
    for part in parts:
        links.update((len(l1) + i, len(l2) + j) for i, j in part.links)
        l1 += part.l1
        l2 += part.l2
    return SamplePair(l1, l2, frozenset(links))
