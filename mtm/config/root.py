"""The top-level keys of the configuration, and its sections."""

import re
from collections.abc import Sequence
from typing import Annotated, Any, Literal, NamedTuple, Self, get_args

from pydantic import Field, ValidationError, ValidatorFunctionWrapHandler, field_validator, model_validator

from mtm.config.corpus import DocumentSettings, PhraseSettings, TranslationSettings, VocabularySettings
from mtm.config.input import InputSettings
from mtm.config.language_tags import UNKNOWN_LANGUAGE, normalize_tag
from mtm.config.links import LinkSettings
from mtm.config.model import ContinuitySettings, InferenceSettings, PriorSettings, SamplerSettings
from mtm.config.results import AlignmentSettings, ReportSettings, StorySettings, TableSettings, TrendSettings
from mtm.config.section import Section
from mtm.config.text import LanguageSettings, TextSettings
from mtm.errors import UserError

ModelName = Literal["lda", "hardlink", "softlink", "voclink", "softlink+voclink", "cslda", "joint", "adaptive"]
PresetName = Literal["hao-paul", "peng"]
MODELS: tuple[str, ...] = get_args(ModelName)
PRESETS: tuple[str, ...] = get_args(PresetName)
MIXTURE_SWEEPS = 500
AUTO = "auto"  # in place of a dictionary, or of the number of topics
MAX_TOPICS = 10_000
MAX_LANGUAGES = 200  # a word's language is one byte


class DictionarySource(NamedTuple):
    source: str
    target: str
    location: str

    @classmethod
    def parse(cls, text: str) -> Self:
        match = re.fullmatch(r"\s*(\w+)-(\w+)\s*=\s*(.+)", text, re.DOTALL)
        if not match:
            raise ValueError("name a dictionary's two languages and its file, as in en-es=words.tsv, or write auto")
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
    code = tag if tag == UNKNOWN_LANGUAGE else normalize_tag(tag)
    if code is None:
        raise ValueError(f"{tag!r} is no language code; use ISO 639 codes such as en")
    return code


def language_codes(tags: str | Sequence[object]) -> list[str]:
    return [_language_code(str(tag)) for tag in (re.findall(r"[^,\s]+", tags) if isinstance(tags, str) else tags)]


class Config(Section):
    """Top-level keys."""

    inputs: tuple[str, ...] = ()
    """Files, folders, globs or URIs of posts."""
    output: str | None = None
    """The folder to write."""
    dictionaries: tuple[str, ...] = ()
    """Dictionaries, each as `en-es=PATH`, or `auto` to pair the posts' own words with an encoder."""
    languages: tuple[str, ...] = Field(default=(), max_length=MAX_LANGUAGES)
    """The languages to model, up to 200. By default, those of the dictionaries and those with enough posts."""
    model: ModelName = "adaptive"
    """The model, which sets defaults for the other keys."""
    preset: PresetName | None = None
    """A paper's own settings, which override the model's. If no model is named, the paper's is used."""
    topics: Annotated[int, Field(ge=1, le=MAX_TOPICS)] | Literal["auto"] = 25
    """The number of topics, up to 10,000, or `auto` to choose it from the posts."""
    sweeps: int | None = Field(default=None, ge=1)
    """Sweeps, with the warm start's. By default 29 to 60 for posts with one topic, and otherwise up to 500."""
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
    stories: StorySettings = StorySettings()
    tables: TableSettings = TableSettings()
    report: ReportSettings = ReportSettings()

    @field_validator("inputs", "dictionaries", "seed_words", mode="before")
    @classmethod
    def _one_or_many(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value

    @field_validator("topics", mode="wrap")
    @classmethod
    def _number_or_auto(cls, value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        try:
            return validate(value.strip().lower() if isinstance(value, str) else value)
        except ValidationError:
            raise ValueError(f"give a whole number from 1 to {MAX_TOPICS:,}, or auto") from None

    @field_validator("dictionaries")
    @classmethod
    def _well_formed(cls, dictionaries: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(
            AUTO if text.strip().lower() == AUTO else str(DictionarySource.parse(text)) for text in dictionaries
        )

    @field_validator("seed_words")
    @classmethod
    def _named_once(cls, seeds: tuple[str, ...]) -> tuple[str, ...]:
        if len({SeedWords.parse(text).name for text in seeds}) < len(seeds):
            raise ValueError("two lists of seed words have one name; join them")
        return seeds

    @field_validator("languages", mode="before")
    @classmethod
    def _language_codes(cls, value: Any) -> Any:
        return sorted(set(language_codes(value))) if isinstance(value, str | list | tuple) else value

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        if self.inputs and self.input.table:
            raise ValueError("--table and --input both name the posts: drop one of them")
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
        if self.sampler.one_topic_posts and (part := self.needs_mixtures):
            raise ValueError(f"{part} needs documents that mix topics: drop it or sampler.one_topic_posts")
        return self

    def check_seeds_fit(self, hidden_topics: int = 0) -> None:
        """No validator, since a curated run may have fewer topics than it had seeds."""
        if isinstance(self.topics, int) and len(self.seed_words) > self.topics + hidden_topics:
            raise UserError(f"{len(self.seed_words)} lists of seed words need a topic each: raise --topics")

    @property
    def topic_count(self) -> int:
        """Once `auto` has been replaced by the number that it chose."""
        assert isinstance(self.topics, int)
        return self.topics

    @property
    def seeds(self) -> list[SeedWords]:
        return [SeedWords.parse(text) for text in self.seed_words]

    @property
    def dictionary_sources(self) -> list[DictionarySource]:
        return [DictionarySource.parse(text) for text in self.dictionaries if text != AUTO]

    @property
    def label_language(self) -> str | None:
        """The one that the first dictionary starts from is likely the user's."""
        return next((source.source for source in self.dictionary_sources), None)

    @property
    def pairs_words(self) -> bool:
        return AUTO in self.dictionaries and self.uses_translations

    @property
    def needs_mixtures(self) -> str | None:
        """A setting that is on, and that means nothing for a post with one topic."""
        parts = {
            "links.hard": self.links.hard,
            "links.anneal": self.links.anneal != "none",
            "translations.prior": self.translations.prior == "tree",
            "priors.background": self.priors.background,
            "priors.learn": self.priors.learn,
            "inference.method": self.inference.method == "sampled",
            "alignment.rule": self.alignment.rule == "paper",
        }
        return next((key for key, is_on in parts.items() if is_on), None)

    @property
    def uses_translations(self) -> bool:
        return self.links.soft or self.translations.prior != "none"
