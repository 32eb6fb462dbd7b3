"""The `text` and `language` sections of the configuration."""

from typing import Literal, Self

from pydantic import Field

from mtm.errors import UserError
from mtm.settings import Section
from mtm.storage import Location


class TextSettings(Section):
    """How posts are split into words, and which words are modelled."""

    stem: bool = True
    """Model stems, so that the forms of a word count as one."""
    stop_words: bool = True
    """Leave out the built-in lists of function words."""
    extra_stop_words: tuple[str, ...] = ()
    """More words to leave out, in any language and in all their forms; `es:vía` applies to one language."""
    stop_words_file: str | None = None
    """A UTF-8 file of more such words, one a line."""
    markup: Literal["strip", "keep"] = "strip"
    """Decode entities and skip HTML tags and Markdown link targets, or read them as plain text."""
    stretched: Literal["shorten", "keep"] = "shorten"
    """Read `sooo goood` as `so good`, or as written."""
    fillers: Literal["drop", "keep"] = "drop"
    """Whether laughter and chat fillers such as `jajaja`, `omg` and `rt` are modelled."""
    hashtags: Literal["keep", "split", "drop"] = "keep"
    """Read `#ClimateChange` as one word, as two, or not at all."""
    emoji: Literal["drop", "keep"] = "drop"
    """Whether emoji are words."""
    handles: Literal["drop", "keep"] = "drop"
    """Whether `@handles` are words."""
    links: Literal["drop", "host"] = "drop"
    """Skip links, or read each as its host name."""
    max_words: int = Field(default=100_000, ge=1)
    """The most words modelled in one post; later ones are listed but not modelled."""

    def resolved(self) -> Self:
        """The same settings with the file's words inlined, so that executors and `infer` need no file."""
        if self.stop_words_file is None:
            return self
        try:
            lines = Location.of(self.stop_words_file).read_bytes().decode("utf-8-sig").splitlines()
        except OSError as error:
            raise UserError(f"cannot read {self.stop_words_file}; check the path in text.stop_words_file") from error
        except UnicodeDecodeError as error:
            raise UserError(f"{self.stop_words_file} is not UTF-8; save the stop words as UTF-8 text") from error
        words = tuple(line.strip() for line in lines if line.strip() and not line.startswith("# "))
        return self.model_copy(update={"extra_stop_words": self.extra_stop_words + words, "stop_words_file": None})


class LanguageSettings(Section):
    """How the languages of posts and of their words are found."""

    column: Literal["trust", "check"] = "trust"
    """Take a post's `lang` as given, or overrule it when the text is plainly in another language."""
    mixed: bool = True
    """Find posts that mix languages and tag their words; otherwise every word takes its post's language."""
    word_prior: bool = True
    """Weigh the languages of a word in a mixed post by frequency and context; otherwise they are equally likely."""
    min_share: float = Field(default=0.02, ge=0, le=1)
    """Without `--languages`, the share of the posts that a language needs to be modelled."""
    min_posts: int = Field(default=20, ge=1)
    """Without `--languages`, the number of posts that a language needs to be modelled."""
