"""The sampler for many topics. It draws from the same conditionals, and stores only the topics that a word has."""
