"""What `Hcan` reads and returns.

Axes: G groups, each of K instances of one entry and that entry's N senses; n context tokens; m
gloss tokens; R related glosses of a sense. A token of 0 is padding, so a group of zeros counts for
nothing.
"""

from typing import NotRequired, TypedDict

from common.nn.tensors import Tensor


class HcanBatch(TypedDict):
    context_tokens: Tensor  # [G, K, n], where n is 2 context_words + 1
    distances: Tensor  # [G, K, n], each token's signed distance from the target
    gloss_tokens: Tensor  # [G, N, m], where m is gloss_words
    gloss_numbers: Tensor  # [G, N], each gloss's index in `GlossTables`
    sense_indices: Tensor  # [G, N], into the table of W and b
    entry_indices: Tensor  # [G], into the table of λ; 0 for an entry unseen in training
    rarity: Tensor  # [G], from 1 for an entry without training instances down to 0
    relative_tokens: NotRequired[Tensor]  # [G, N, R, m], where the model reads relatives
    gold: NotRequired[Tensor]  # [G, K, N], true for the right senses, if the loss is wanted
    context_dropout: NotRequired[Tensor]  # [G, K, n], keys for `KeyedDropout`, in training
    gloss_dropout: NotRequired[Tensor]  # [G, N, m]
    gloss_states: NotRequired[Tensor]  # [G, N, m, 2 lstm_size], where they are already known


class HcanOutputs(TypedDict):
    scores: Tensor  # [G, K, N], logits
    loss: NotRequired[Tensor]  # summed over the labelled instances, given gold
    count: NotRequired[Tensor]  # of those instances
