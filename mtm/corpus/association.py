"""How much more often two words are together than chance would have them."""

import numpy as np


def npmi(joint: np.ndarray, independent: np.ndarray) -> np.ndarray:
    """Normalised pointwise mutual information. Where it is undefined, for words together never or always, it is 0."""
    defined, scores = (joint > 0) & (joint < 1), np.zeros(joint.shape)
    # Eq. 6 of Hao & Paul is printed without this minus sign.
    scores[defined] = np.log(joint[defined] / independent[defined]) / -np.log(joint[defined])
    return scores
