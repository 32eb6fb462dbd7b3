"""The corpus as the model sees it: vocabulary, phrases, floods, translations and shards."""
