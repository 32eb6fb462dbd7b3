import pickle
from pathlib import Path

import pytest
from py3langid.langid import MODEL_FILE, LanguageIdentifier

from mtm import array_cache
from mtm.errors import UserError
from mtm.text.analyzer import Analyzer
from mtm.text.language.post_scores import CommonWords, _letter_model
from mtm.text.profile import LanguageProfile, needs_counts
from mtm.text.rules import CURRENT_RULES
from mtm.text.words.frequencies import common_words, unpack_frequencies
from scripts.benchmarks.bench_languages import read, tagging_scores
from tests.text.samples import SAMPLES, UNLISTED, analyzer

TEXTS = {lang: sample[0] for lang, sample in SAMPLES.items()} | UNLISTED
LINCE = Path(__file__).parents[3] / "shared/data/social/lince_spa_eng"


def language_of(text, given=None, languages="", **settings):
    return analyzer(languages, **settings).analyse(text, given).lang


def tags_of(analysis):
    return " ".join(word.lang for word in analysis.words)


def test_posts_are_identified_and_plain_ones_keep_their_language():
    texts, unknown = list(TEXTS.values()), [None] * len(TEXTS)
    first = analyzer().identify(texts, unknown)
    assert first == list(TEXTS)
    assert analyzer("en es ru hi ja").settle(texts, unknown, first) == first


@pytest.mark.parametrize("text", ["", "😂 2013", "RT @user: https://t.co/x"])
def test_a_post_with_no_words_has_no_language(text):
    assert analyzer().analyse(text, None) == (None, False, [])


def test_doubtful_guesses_are_pulled_back_but_given_languages_are_not():
    assert analyzer("en es").settle(["que linda"] * 2, [None, "pt"], ["pt", "pt"]) == ["es", "pt"]
    assert language_of("東京", languages="en ja") == "ja"


def test_chosen_languages_are_forced_only_within_their_scripts():
    assert language_of(TEXTS["pt"], languages="en es", restricted=True) == "es"
    assert language_of(TEXTS["sw"], languages="en sw", restricted=True) == "sw"
    assert language_of(TEXTS["ru"], languages="en es", restricted=True) == "ru"


@pytest.mark.parametrize(
    ("text", "given", "checked"),
    [
        (TEXTS["es"], "en", "es"),
        (TEXTS["ru"], "en", "ru"),
        (TEXTS["en"], "ru", "en"),
        (TEXTS["sw"], "sw", "sw"),
        ("no", "es", "es"),
        ("😂", "es", "es"),
        ("mujhe yeh gaana bahut pasand hai yaar", "hi", "hi"),
    ],
)
def test_the_column_is_trusted_or_checked(text, given, checked):
    assert language_of(text, given) == given
    assert language_of(text, given, column="check") == checked


@pytest.mark.parametrize(
    ("languages", "text", "tags"),
    [
        ("en es", "I did n't know que tenía examen mañana", "en en en en es es es es"),
        ("es en", "Buenos días a todos #bestdayofmylife", "es es es es en"),
        ("de tr", "Ich komme morgen nicht çünkü çok hastayım", "de de de de tr tr tr"),
        ("zh en ru", "今天的meeting取消", "zh zh en zh"),
        ("fr ar en", "merci beaucoup شكرا see you tomorrow", "fr fr ar en en en"),
    ],
)
def test_words_of_mixed_posts_are_tagged_with_or_without_a_profile(languages, text, tags):
    for profile in (languages, ""):
        analysis = analyzer(profile).analyse(text, languages.split()[0])
        assert (analysis.mixed, tags_of(analysis)) == (True, tags)


def test_names_do_not_make_a_post_mixed():
    assert not analyzer("en es").analyse("The mayor of Rio de Janeiro met José López on Monday", "en").mixed


def test_an_ambiguous_word_has_a_reading_and_a_stem_per_language():
    word = analyzer("en es").analyse("I really want these animales animals general quiero todos", "en").words[6]
    assert {reading.lang: reading.stem for reading in word.readings} == {"en": "general", "es": "general"}
    assert word.readings[0].lang == word.lang
    assert word.readings[0].probability > word.readings[1].probability
    assert sum(reading.probability for reading in word.readings) == pytest.approx(1)


def test_without_the_prior_only_scripts_count():
    words = analyzer("en es ru", word_prior=False).analyse("the houses son muy bonitas привет", "en").words
    assert words[1].readings == (("en", "hous", 0.5), ("es", "hous", 0.5))
    assert (words[-1].lang, words[-1].readings) == ("ru", ())


def test_mixing_can_be_switched_off():
    analysis = analyzer("en es", mixed=False).analyse("I know que tenía examen", "en")
    assert (analysis.mixed, tags_of(analysis)) == (False, "en en en en en")


def test_given_tags_fix_languages():
    reader = analyzer("en es")
    analysis = reader.analyse("the  house,garden @x casa Madrid", "en", ["es", "EN", "other", "en", "ne"])
    assert tags_of(analysis).startswith("es en en en")
    assert [bool(word.readings) for word in analysis.words] == [False] * 4 + [True]
    with pytest.raises(UserError, match="2 tokens and 1 language tags"):
        reader.analyse("the house", "en", ["en"])


def test_a_language_with_no_list_is_learned_and_survives_storage():
    assert needs_counts(["en", "sw"]) == ("sw",)
    blank = analyzer("en sw")
    counts = blank.count_words([TEXTS["sw"], TEXTS["en"]] * 20, ["sw", "en"] * 20)
    assert {lang for lang, _ in counts} == {"sw"}
    profile = LanguageProfile.from_json(blank.profile.with_counts(counts).to_json())
    assert profile == blank.profile.with_counts(counts)
    learned = pickle.loads(pickle.dumps(Analyzer(blank.text, blank.language, profile)))
    text = "the weather is bad kusaidia wakulima vijijini"
    assert tags_of(learned.analyse(text, "en")) == "en en en en sw sw sw"
    assert not blank.analyse(text, "en").mixed


@pytest.mark.skipif(not LINCE.exists(), reason="needs the LinCE tweets")
def test_real_mixed_tweets():
    scores = tagging_scores(read(LINCE / "test"), ["en", "es"])
    assert scores["words"] >= 0.96
    assert scores["f1"] >= 0.82


def test_language_data_from_the_cache_is_the_libraries_own(tmp_path, monkeypatch):
    monkeypatch.setattr(array_cache, "cache_folder", lambda: tmp_path)
    text = "la tormenta llegó ayer"
    expected = LanguageIdentifier.from_model_file(MODEL_FILE).rank(text), list(unpack_frequencies("sr", 1e-6).items())
    steps = []
    for _ in ("computed", "loaded"):
        assert (_letter_model.__wrapped__().rank(text), list(common_words.__wrapped__("sr").items())) == expected
        steps.append(CommonWords("Arab", CURRENT_RULES).steps(["في", "است", "rain"]).tolist())
    assert steps[0] == steps[1] and [max(row) > 0 for row in steps[1]] == [True, True, False]
    assert len(list(tmp_path.glob("arrays/*"))) == 3
