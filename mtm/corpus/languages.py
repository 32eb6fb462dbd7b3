"""Choosing a run's languages from its counts of posts."""

from collections.abc import Mapping

from mtm.config import Config
from mtm.errors import UserError

_USUAL_SHARE = 0.02
_ALWAYS_ENOUGH = 0.1  # a small input has no language with min_posts


def choose_languages(posts: Mapping[str, int], config: Config) -> tuple[str, ...]:
    """The user's languages, or else the dictionaries' and those with enough posts."""
    if not posts:
        raise UserError("no usable post: the input has no text in any language; check it with mtm preview")
    if config.languages:
        return config.languages
    sources = config.dictionary_sources if config.uses_translations else []
    named = {lang for source in sources for lang in (source.source, source.target)}
    total, settings = sum(posts.values()), config.language
    # A language may be a small part of a large dump, and still have a subject of its own.
    by_share = min(_USUAL_SHARE * total, total**0.5) if settings.min_share is None else settings.min_share * total
    enough = max(by_share, min(settings.min_posts, _ALWAYS_ENOUGH * total))
    chosen = named | {lang for lang, count in posts.items() if count >= enough}
    return tuple(sorted(chosen or [max(sorted(posts), key=posts.__getitem__)]))


def require_posts(languages: tuple[str, ...], present: set[str], posts: Mapping[str, int]) -> None:
    """`present` are the languages that have posts, or words in mixed posts."""
    for lang in languages:
        if lang not in present:
            found = ", ".join(f"{name} {posts[name]:,}" for name in sorted(posts, key=lambda name: -posts[name])[:8])
            raise UserError(f"no posts in {lang} (found {found}): check --languages and --dictionary")
