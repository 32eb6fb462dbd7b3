"""The configuration: defaults, under a model's preset, under a file, under flags."""

import difflib
import re
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self, get_args

from pydantic import Field, ValidationError, field_validator, model_validator

from mtm.errors import UserError
from mtm.models.link_settings import LinkSettings
from mtm.models.settings import (
    AlignmentSettings,
    ContinuitySettings,
    DocumentSettings,
    InferenceSettings,
    PhraseSettings,
    PriorSettings,
    SamplerSettings,
    TranslationSettings,
    TrendSettings,
    VocabularySettings,
)
from mtm.read.settings import InputSettings
from mtm.settings import Section
from mtm.storage import Location
from mtm.text.settings import LanguageSettings, TextSettings
from mtm.text.tags import normalize_tag

ModelName = Literal["lda", "hardlink", "softlink", "voclink", "softlink+voclink", "cslda", "joint"]
PresetName = Literal["hao-paul", "peng"]
MODELS: tuple[str, ...] = get_args(ModelName)
PRESETS: tuple[str, ...] = get_args(PresetName)
_PAPERS_MODELS = {"hao-paul": "softlink", "peng": "cslda"}
MAX_LANGUAGES = 200  # a word's language is one byte

_PACKAGE = Path(__file__).parent
# A wheel carries conf/ inside the package; a checkout has it beside.
PRESET_FOLDER = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"


class DictionarySource(NamedTuple):
    source: str
    target: str
    location: str

    @classmethod
    def parse(cls, text: str) -> Self:
        match = re.fullmatch(r"\s*(\w+)-(\w+)\s*=\s*(.+)", text, re.DOTALL)
        if not match:
            raise ValueError("name a dictionary's two languages and its file, as in en-es=words.tsv")
        source, target = _language_code(match[1]), _language_code(match[2])
        if source == target:
            raise ValueError("a dictionary needs two different languages")
        return cls(source, target, match[3])

    def __str__(self) -> str:
        return f"{self.source}-{self.target}={self.location}"


class SeedWords(NamedTuple):
    name: str
    words: tuple[tuple[str | None, str], ...]  # each with its language, if it names one

    @classmethod
    def parse(cls, text: str) -> Self:
        name, _, listed = text.partition("=")
        words = [re.fullmatch(r"(?:([A-Za-z]{2,3}):)?(.+)", word.strip()) for word in re.split(r"[,;，、،\n]", listed)]
        if not name.strip() or not any(words):
            raise ValueError("give a topic's name and its words, as in weather=rain,snow,forecast")
        return cls(name.strip(), tuple((word[1] and _language_code(word[1]), word[2]) for word in words if word))


def _language_code(tag: str) -> str:
    code = normalize_tag(tag)
    if code is None:
        raise ValueError(f"{tag!r} is no language code; use ISO 639 codes such as en")
    return code


class TableSettings(Section):
    """What the result tables hold."""

    text: bool = True
    """Write each post's text to `posts/`, and excerpts to `rejected/`."""
    tokens: bool = False
    """Write `tokens/`."""
    top_words: int = Field(default=100, ge=1)
    """Words per topic and language in `topic_words/`."""
    typical_posts: int = Field(default=5, ge=1, le=100)
    """Posts per topic and language in `typical_posts/`, and as many mixed ones."""


class ReportSettings(Section):
    """What `report.html` shows."""

    text: bool = True
    """Show posts. Without them, the report holds words, phrases and figures only, and may be shared."""


class Config(Section):
    """Top-level keys."""

    inputs: tuple[str, ...] = ()
    """Files, folders, globs or URIs of posts."""
    output: str | None = None
    """The folder to write."""
    dictionaries: tuple[str, ...] = ()
    """Dictionaries, each as `en-es=PATH`."""
    languages: tuple[str, ...] = Field(default=(), max_length=MAX_LANGUAGES)
    """The languages to model. By default, those of the dictionaries and those with enough posts."""
    model: ModelName = "joint"
    """The model, which is a preset of the other keys."""
    preset: PresetName | None = None
    """A paper's own settings, laid over the model's. With no model named, it chooses the paper's."""
    topics: int = Field(default=25, ge=1, le=10_000)
    """The number of topics."""
    sweeps: int = Field(default=500, ge=1)
    """Gibbs sweeps, the warm start included."""
    seed: int = 0
    """The seed of all random choices."""
    shards: int | None = Field(default=None, ge=1, le=10_000)
    """Parts of the corpus that are sampled side by side. By default it follows from the number of tokens."""
    previous: str | None = None
    """A run whose topics this one starts from."""
    labels: str | None = None
    """A table with the columns `topic_key` and `label`, which names topics."""
    seed_words: tuple[str, ...] = ()
    """Topics to steer towards, each as `weather=rain,snow,forecast`."""

    input: InputSettings = InputSettings()
    text: TextSettings = TextSettings()
    language: LanguageSettings = LanguageSettings()
    vocabulary: VocabularySettings = VocabularySettings()
    phrases: PhraseSettings = PhraseSettings()
    documents: DocumentSettings = DocumentSettings()
    translations: TranslationSettings = TranslationSettings()
    links: LinkSettings = LinkSettings()
    priors: PriorSettings = PriorSettings()
    sampler: SamplerSettings = SamplerSettings()
    continuity: ContinuitySettings = ContinuitySettings()
    inference: InferenceSettings = InferenceSettings()
    alignment: AlignmentSettings = AlignmentSettings()
    trends: TrendSettings = TrendSettings()
    tables: TableSettings = TableSettings()
    report: ReportSettings = ReportSettings()

    @field_validator("inputs", "dictionaries", "seed_words", mode="before")
    @classmethod
    def _one_or_many(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value

    @field_validator("dictionaries")
    @classmethod
    def _well_formed(cls, dictionaries: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(str(DictionarySource.parse(text)) for text in dictionaries)

    @field_validator("seed_words")
    @classmethod
    def _named_once(cls, seeds: tuple[str, ...]) -> tuple[str, ...]:
        if len({SeedWords.parse(text).name for text in seeds}) < len(seeds):
            raise ValueError("two lists of seed words have one name; join them")
        return seeds

    @field_validator("languages", mode="before")
    @classmethod
    def _language_codes(cls, value: Any) -> Any:
        tags = re.findall(r"[^,\s]+", value) if isinstance(value, str) else value
        return sorted({_language_code(str(tag)) for tag in tags}) if isinstance(tags, list | tuple) else tags

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        if self.links.hard and not self.input.pair_column:
            raise ValueError("hard links need the column that pairs documents: name it with --pair-column")
        if self.links.hard and self.documents.unit == "conversation":
            raise ValueError("hard links pair single posts: drop --pair-column or documents.unit")
        if self.vocabulary.pool_languages and (self.links.soft or self.translations.prior != "none"):
            raise ValueError("vocabulary.pool_languages leaves no languages to link: use it with --model lda")
        if "beta" in self.priors.learn and self.translations.prior != "none":
            raise ValueError("beta cannot be learned under a translation prior: take it out of priors.learn")
        if self.links.anneal != "none" and not self.links.soft:
            raise ValueError("links.anneal needs soft links: use it with --model softlink")
        if len(self.seed_words) > self.topics:
            raise ValueError(f"{len(self.seed_words)} lists of seed words need a topic each: raise --topics")
        return self

    @property
    def seeds(self) -> list[SeedWords]:
        return [SeedWords.parse(text) for text in self.seed_words]

    @property
    def dictionary_sources(self) -> list[DictionarySource]:
        return [DictionarySource.parse(text) for text in self.dictionaries]

    @property
    def uses_translations(self) -> bool:
        return self.links.soft or self.translations.prior != "none"


def resolve_config(*layers: Mapping[str, Any]) -> Config:
    """Later layers win, and all of them over the presets that they choose. Keys may be dotted."""
    chosen = {key: value for layer in layers for key, value in flatten(layer)}
    preset = chosen.get("preset")
    model = chosen.setdefault("model", _PAPERS_MODELS.get(str(preset), Config.model_fields["model"].default))
    names = [name for name, known in ((model, MODELS), (preset, PRESETS)) if name in known]
    values = {key: value for name in names for key, value in flatten(read_toml(PRESET_FOLDER / f"{name}.toml"))}
    if chosen.get("input.pair_column") and model != "lda":
        values["links.hard"] = True
    values |= chosen
    known = dict(flatten(Config().model_dump()))
    for key in values:
        if key not in known:
            close = difflib.get_close_matches(key, known, 1) or [name for name in known if name.endswith(f".{key}")]
            raise UserError(f"unknown setting {key}: " + (f"did you mean {close[0]}?" if close else "check its name"))
    try:
        return Config.model_validate(_nest(values))
    except ValidationError as error:
        problem = error.errors()[0]
        key = ".".join(part for part in problem["loc"] if isinstance(part, str))
        cause = problem["msg"].removeprefix("Value error, ")
        raise UserError(f"{key} cannot be {problem['input']!r}: {cause}" if key in known else cause) from None


def read_toml(location: str | Path) -> dict[str, Any]:
    try:
        return tomllib.loads(Location.of(location).read_bytes().decode("utf-8-sig"))
    except OSError:
        raise UserError(f"cannot read the configuration {location}: check the path") from None
    except UnicodeDecodeError:
        raise UserError(f"{location} is not UTF-8: save it as UTF-8 text") from None
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"{location} is not valid TOML: {error}") from None


def parse_assignment(text: str) -> tuple[str, Any]:
    """`key=value` from `--set`. The value stays text for validation to convert, unless it is a list or quoted."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not equals:
        raise UserError(f"--set {text}: write key=value")
    if value.startswith(("[", '"', "'")):
        try:
            return key, tomllib.loads(f"value = {value}")["value"]
        except tomllib.TOMLDecodeError:
            value = value.strip("[]")  # the shell took the quotes of a list
    if isinstance(dict(flatten(Config().model_dump())).get(key), tuple) and key != "seed_words":
        return key, [item.strip() for item in value.split(",") if item.strip()]
    return key, value


def flatten(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _nest(values: Mapping[str, Any]) -> dict[str, Any]:
    nested: dict[str, Any] = {}
    for key, value in values.items():
        section, _, name = key.rpartition(".")
        (nested.setdefault(section, {}) if section else nested)[name] = value
    return nested
