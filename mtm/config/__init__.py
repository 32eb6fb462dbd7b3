"""Every setting. It imports nothing of mtm but errors."""

from mtm.config.layers import flatten, parse_assignment, resolve_config
from mtm.config.root import AUTO, MODELS, PRESETS, Config, DictionarySource, SeedWords

__all__ = [
    "AUTO",
    "MODELS",
    "PRESETS",
    "Config",
    "DictionarySource",
    "SeedWords",
    "flatten",
    "parse_assignment",
    "resolve_config",
]
