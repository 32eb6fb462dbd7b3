"""VocLink (Hao & Paul 2018, section 2): a word's weight in a topic is the sum over its paths through the tree.

The sums are kept in the ordinary table of weights, so a topic is drawn as for any model, and then a path given it.
"""

import numpy as np

from mtm.kernels.compile import inline, tight_kernel
from mtm.kernels.state import Tree


@inline
def path_weight(tree: Tree, own: int, sibling: int) -> np.float32:
    """Root to node, unnormalised, times node to leaf, from the counts of the node's two leaves."""
    node = np.float32(own + sibling)
    return (node + tree.beta_root) * (np.float32(own) + tree.beta_leaf) / (node + tree.beta_leaf + tree.beta_leaf)


@inline
def move_leaf(tree: Tree, weights: np.ndarray, leaf: int, topic: int, step: int) -> None:
    """Count a token into or out of a leaf, which changes the weights of both words of its pair."""
    other = tree.sibling[leaf]
    own, sibling = tree.counts[leaf, topic], tree.counts[other, topic]
    tree.counts[leaf, topic] = own + step
    floor = path_weight(tree, 0, 0)  # rounding must not take a weight below what an empty path has
    word, translation = tree.word[leaf], tree.word[other]
    change = path_weight(tree, own + step, sibling) - path_weight(tree, own, sibling)
    weights[word, topic] = max(weights[word, topic] + change, floor)
    change = path_weight(tree, sibling, own + step) - path_weight(tree, sibling, own)
    weights[translation, topic] = max(weights[translation, topic] + change, floor)


@inline
def draw_leaf(tree: Tree, word: int, topic: int, uniform: np.float32, running: np.ndarray) -> int:
    first, paths = tree.offsets[word], tree.offsets[word + 1] - tree.offsets[word]
    if paths <= 1:
        return first if paths else -1
    total = np.float32(0)
    for path in range(paths):
        total += path_weight(tree, tree.counts[first + path, topic], tree.counts[tree.sibling[first + path], topic])
        running[path] = total
    leaf = np.int64(first)
    for path in range(paths - 1):
        leaf += running[path] <= uniform * total
    return leaf


@tight_kernel
def weigh_paths(tree: Tree, weights: np.ndarray) -> None:
    """Set the rows of all words that have translations."""
    for word in range(len(tree.offsets) - 1):
        if tree.offsets[word] < tree.offsets[word + 1]:
            weights[word] = 0
        for leaf in range(tree.offsets[word], tree.offsets[word + 1]):
            row, own, sibling = weights[word], tree.counts[leaf], tree.counts[tree.sibling[leaf]]
            for topic in range(len(own)):
                row[topic] += path_weight(tree, own[topic], sibling[topic])
