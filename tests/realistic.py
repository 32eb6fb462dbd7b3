"""A model-written corpus for tests of what models find: the planted subjects, with more words and Zipf's law."""

from tests import planted
from tests.planted import SUBJECTS, draw_posts

_RARER_WORDS = {
    "en": [
        "forecast temperature flood ice lightning hail frost drought heat sky umbrella hurricane "
        "breeze humidity degrees autumn puddle dew rainbow shade blizzard drizzle",
        "recipe oven garlic salt pepper egg soup rice tomato fish meat cake "
        "dinner knife spoon lemon honey carrot vinegar dessert lettuce cinnamon",
        "ball victory defeat striker penalty season tournament captain fans shirt trophy injury "
        "defender transfer whistle bench champion rival medal footballer scoreboard boots",
    ],
    "es": [
        "pronóstico temperatura inundación hielo relámpago granizo escarcha sequía calor cielo paraguas huracán "
        "brisa humedad grados otoño charco rocío arcoíris sombra ventisca llovizna",
        "receta horno ajo sal pimienta huevo sopa arroz tomate pescado carne pastel "
        "cena cuchillo cuchara limón miel zanahoria vinagre postre lechuga canela",
        "balón victoria derrota delantero penalti temporada torneo capitán hinchas camiseta trofeo lesión "
        "defensa fichaje silbato banquillo campeón adversario medalla futbolista marcador botas",
    ],
    "fr": [
        "prévision température inondation glace éclair grêle givre sécheresse chaleur ciel parapluie ouragan "
        "brise humidité degrés automne flaque rosée météo ombre tempête bruine",
        "recette four ail sel poivre oeuf soupe riz tomate poisson viande gâteau "
        "dîner couteau cuillère citron miel carotte vinaigre dessert laitue cannelle",
        "ballon victoire défaite attaquant pénalité saison tournoi capitaine supporters maillot trophée blessure "
        "défenseur transfert sifflet banc vainqueur adversaire médaille footballeur tableau crampons",
    ],
}
# The commonest first. German has only its first eight.
WORDS = planted.WORDS | {
    lang: [first + line.split() for first, line in zip(planted.WORDS[lang], lines, strict=True)]
    for lang, lines in _RARER_WORDS.items()
}
SUBJECT_OF = {word: subject for lists in WORDS.values() for subject, words in enumerate(lists) for word in words}
_FUNCTION_WORDS = {"en": "the and of to in is that for", "es": "de la que el en se los por"}


def realistic_posts(languages=("en", "es"), each=150, mixed=0, function_words=0, parts=1):
    """`function_words` is about their share of the words. Each subject splits into `parts` that share no word."""

    def zipf(draw, words, length):
        return draw.choices(words, [1 / (rank + 2) for rank in range(len(words))], k=length)

    def draw_words(draw, lang, number, length):
        words = zipf(draw, WORDS[lang][number % SUBJECTS][number // SUBJECTS % parts :: parts], length)
        for _ in range(round(length * function_words / (1 - function_words))):
            words.insert(draw.randrange(len(words)), *zipf(draw, _FUNCTION_WORDS[lang].split(), 1))
        return words

    return draw_posts(draw_words, languages, each, mixed)


def write_dictionary(folder, target="es"):
    """A fifth of the rarer words have no translation. Returns the flag that names it."""
    rarer = (
        pair
        for both in zip(WORDS["en"], WORDS[target], strict=True)
        for place, pair in enumerate(zip(*both, strict=True))
        if place >= 8 and place % 5
    )
    return planted.write_dictionary(folder, target, rarer)


def subjects_of_topics(topic_words, top=4):
    """For each topic, the subjects of its top words in all languages."""
    found = {}
    for row in topic_words:
        if row["rank"] <= top:
            found.setdefault(row["topic"], set()).add(SUBJECT_OF[row["word"]])
    return sorted(map(sorted, found.values()))
