"""A planted corpus with times, a burst, a phrase, Arabic and Chinese, and markup wherever users' text can go."""

import random
from datetime import UTC, datetime, timedelta

from tests.planted import WORDS, write_dictionary, write_posts

START = datetime(2026, 3, 1, tzinfo=UTC)
DAYS, BURST = 20, {"es": range(15, 20), "en": range(17, 20)}
MARKUP = "</script><!--<img src=x onerror=alert(1)> 😀 $data"
LABEL = "<b>weather</b>"
_OTHERS = {
    "ar": ["مطر ثلج رياح غيوم عاصفة رعد", "خبز جبن بصل مطبخ زبدة دجاج", "لاعب فريق حكم مباراة مدرب ملعب"],
    "zh": ["下雨 下雪 刮风 乌云 风暴 打雷", "面包 奶酪 洋葱 厨房 黄油 鸡肉", "球员 球队 裁判 比赛 教练 球场"],
}
_WORDS = WORDS | {lang: [line.split() for line in lines] for lang, lines in _OTHERS.items()}
_PHRASES = {"en": "climate change", "es": "cambio climático"}


def eventful_posts():
    """Subject 0, the weather, is rare but for its burst. Ids are `LANG-SUBJECT-NUMBER`."""
    draw, posts = random.Random(0), []

    def text(lang, subject, length):
        return ", ".join(draw.sample(_WORDS[lang][subject], length))

    def add(kind, subject, day, words, lang):
        time = (START + timedelta(days=day, hours=draw.randrange(24))).isoformat()
        posts.append({"id": f"{kind}-{subject}-{len(posts)}", "lang": lang, "created_at": time, "text": words})

    for day in range(DAYS):
        for lang in ("en", "es"):
            for subject in [0] * (14 if day in BURST[lang] else 1) + [1, 2] * 8:
                phrase = f". {_PHRASES[lang]}" if not subject and draw.random() < 0.6 else ""
                add(lang, subject, day, text(lang, subject, draw.randint(3, 6)) + phrase, lang)
        for lang in _OTHERS:
            for subject in range(3):
                add(lang, subject, day, "@ann " + text(lang, subject, 5), lang)
        add("mixed", 1, day, f"{MARKUP} {text('en', 1, 4)} {text('es', 1, 4)}", "en")
    return posts


def eventful_flags(folder):
    """Those of the input, and the others."""
    flags = write_dictionary(folder)
    with (folder / "en-es.tsv").open("a", encoding="utf-8") as file:
        print(*_PHRASES.values(), sep="\t", file=file)
    for lang in _OTHERS:
        pairs = (pair for both in zip(WORDS["en"], _WORDS[lang], strict=True) for pair in zip(*both, strict=False))
        (folder / f"{lang}.tsv").write_text("".join(f"{a}\t{b}\n" for a, b in pairs), encoding="utf-8")
        flags += ["--dictionary", f"en-{lang}={folder / f'{lang}.tsv'}"]
    flags += ["--topics", 3, "--phrases", "--seed-words", f"{LABEL}=rain,snow,hail"]
    return write_posts(folder, eventful_posts()), [*flags, "--write-tokens"]
