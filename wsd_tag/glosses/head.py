"""The gloss head's arithmetic, for Keras's `ops` or NumPy's.

Axes: T targets, N candidate senses, U distinct synsets in a batch, E components of a sense.
"""

from collections.abc import Mapping

from wsd_tag.arrays import Ops, Tensor

MASKED = -1e4  # the score in the columns beyond an entry's senses


def sense_scores(
    ops: Ops, contexts: Tensor, synset_vectors: Tensor, batch: Mapping[str, Tensor]
) -> Tensor:
    """[T, N]: the product of each of `contexts` [T, E] with the vectors of its candidates.

    `batch` is a `CandidateBatch`, and `synset_vectors` [U, E] are those of its synsets.
    """
    products = ops.cast(ops.matmul(contexts, ops.transpose(synset_vectors)), "float32")  # [T, U]
    scores = ops.take_along_axis(products, batch["candidates"], axis=1)
    return ops.where(batch["is_sense"], scores, MASKED)


def with_rank_prior(ops: Ops, scores: Tensor, strength: Tensor) -> Tensor:
    """Lowers `scores` [T, N] by the logarithm of each sense's rank, times `strength` [T, 1]."""
    ranks = ops.cumsum(ops.ones_like(scores[:1]), axis=1)  # 1, 2, 3, …
    return scores - strength * ops.log(ranks)
