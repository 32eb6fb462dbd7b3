"""The warm start's task. From a random start, shards settle on different topics, so one task finds them first."""

from collections.abc import Sequence

from mtm.corpus.sparse_counts import SparseCounts
from mtm.sampler.post_start import find_post_topics
from mtm.sampler.pseudo_counts import Anchors, Guidance, PseudoCountSource, WarmUp
from mtm.sampler.start import find_mixture_topics, warm_prior
from mtm.stages import scratch
from mtm.stages.rounds import State
from mtm.stages.units import load_concepts


def warm_up(state: State, kinds: Sequence[type[PseudoCountSource]], _: int) -> Guidance:
    """Store the topics of a sample. The sources of pseudo-counts, of these `kinds`, are in files."""
    shards, config, prior, merged = state.links.shards, state.schedule.config, state.word_prior(), state.merged_words()
    sample, merged_prior = shards.sample(config.sampler.warm_tokens), warm_prior(prior.language, merged)
    warm = WarmUp(
        sample, merged, merged_prior, state.hyper, state.sweep, config, shards.tokens, prior.tree, shards.posts > 0
    )
    sources = [scratch.load(state.work / kind.__name__, kind) for kind in kinds]
    anchors, guidance = Anchors.none(warm), Guidance.none(config.topic_count)
    for source in sources:
        anchors = source.anchors(warm, anchors)
    if warm.has_posts:
        counts = find_post_topics(warm, anchors, load_concepts(state), shards.post_tokens)
    else:
        counts = find_mixture_topics(warm, anchors)
    for source in sources:
        counts, guidance = source.guide(warm, anchors, counts, guidance)
    scratch.save(state.work / "warm_counts", SparseCounts.of(counts))
    return guidance
