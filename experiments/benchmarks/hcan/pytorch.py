"""HCAN in PyTorch: fused LSTMs, no padded senses, and sparse tables."""

import itertools
from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from common.nn.losses import MASKED
from experiments.benchmarks.hcan.workload import (
    PAPER_BATCH,
    batches_of,
    hcan_inputs,
    paper_batches,
    plain_step,
    trimmed,
)
from experiments.benchmarks.torch_training import Batch, autocast, tensors, training_work
from experiments.benchmarks.workloads import Workload
from hcan.paper.features import Features
from hcan.paper.grouping import NO_INSTANCE
from hcan.paper.pipeline import TrainingBatches
from hcan.paper.settings import HcanSettings
from hcan.paper.system import prediction_steps
from wsd_tag.arrays import Arrays
from wsd_tag.instances import encode
from wsd_tag.records import Sentence

# plain: K is 1, and only real senses meet their context. grouped: a group's contexts share its
# glosses. cached: the same, with the glosses' states from `cache_glosses`.
type Way = Literal["plain", "grouped", "cached"]

_GLOSSES_IN_A_CALL = 512
_PLAIN_STRIDE = 5  # plain prediction is slow, and its rate the same on every fifth sentence


def _shares(mask: Tensor) -> Tensor:
    return mask / mask.sum(-1, keepdim=True).clamp(min=1)


def _scattered(values: Tensor, mask: Tensor) -> Tensor:
    """Undoes `tensor[mask]`, with zeros elsewhere."""
    return values.new_zeros(*mask.shape, *values.shape[1:]).index_put((mask,), values)


def _coattend(
    similarity: Tensor, context: Tensor, gloss: Tensor, bias: Tensor, in_gloss: Tensor
) -> tuple[Tensor, Tensor]:
    """From A [G, K, n, N, m] to c and g [G, K, N, d]. `bias` also masks the context."""
    over_context = (similarity + bias[..., None, None]).softmax(2)
    over_gloss = similarity.float().masked_fill(~in_gloss[:, None, None], MASKED).softmax(4)
    context_weights = (over_context * _shares(in_gloss)[:, None, None]).sum(4)
    gloss_weights = (over_gloss * bias.softmax(-1)[..., None, None]).sum(2)
    c = context_weights.transpose(2, 3) @ context
    g = torch.einsum("gksm,gsmd->gksd", gloss_weights, gloss)
    return c, g


class TorchHcan(nn.Module):
    """Reads an `HcanBatch`, and has its axes.

    With `packed`, the LSTM skips padding. Without, it runs over the padding too, which changes the
    states a little but lets PyTorch use oneDNN's kernel; the benchmark takes the faster.
    """

    def __init__(
        self, settings: HcanSettings, vectors: np.ndarray, senses: int, entries: int
    ) -> None:
        super().__init__()
        self.packed = False
        self.reach = settings.context_words
        word_width = settings.embedding_size
        state_width = 2 * settings.lstm_size
        self.embedding = nn.Embedding.from_pretrained(torch.from_numpy(vectors).float())
        self.input_dropout = nn.Dropout(settings.input_dropout)
        self.dropout = nn.Dropout(settings.dropout)
        self.lstm = nn.LSTM(word_width, settings.lstm_size, batch_first=True, bidirectional=True)
        self.similarities = nn.ModuleList(
            nn.Linear(width, width, bias=False) for width in (word_width, state_width)
        )
        self.distance_bias = nn.Parameter(torch.zeros(2, 2 * self.reach + 1))
        self.transfer = nn.Linear(word_width, state_width)
        self.projections = nn.Embedding.from_pretrained(
            torch.zeros(senses, state_width + 1), freeze=False, sparse=True
        )
        self.mixtures = nn.Embedding(entries, 1, sparse=True)
        self.rank_bias = settings.rank_bias + settings.prediction_rank_bias
        self.word_scale = settings.word_scale
        self.output_dropout = nn.Dropout(settings.output_dropout)
        self.balance = nn.Parameter(torch.zeros(()))

    def encode(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """The word level and the sentence level of `tokens` [sequences, length]."""
        vectors = self.input_dropout(self.embedding(tokens))
        if self.packed:
            lengths = (tokens > 0).sum(-1).clamp(min=1)
            packed = pack_padded_sequence(vectors, lengths, batch_first=True, enforce_sorted=False)
            packed, _ = self.lstm(packed)
            states, _ = pad_packed_sequence(packed, batch_first=True, total_length=tokens.shape[1])
        else:
            states, _ = self.lstm(vectors)
        return vectors, self.dropout(states)

    def cache_glosses(self, tokens: np.ndarray) -> None:
        """Keeps the states of `GlossTables.tokens`."""
        parts = torch.from_numpy(tokens).split(_GLOSSES_IN_A_CALL)
        self.gloss_states = torch.cat([self.encode(part)[1] for part in parts])

    def _glosses(self, batch: Batch, is_sense: Tensor, way: Way) -> tuple[Tensor, Tensor]:
        """Each level's: [G, N, m, d] from the cache, and otherwise [real senses, m, d]."""
        if way != "cached":
            return self.encode(batch["gloss_tokens"][is_sense])
        numbers = batch["gloss_numbers"]
        states = self.gloss_states.index_select(0, numbers.flatten()).unflatten(0, numbers.shape)
        return self.embedding(batch["gloss_tokens"]), states

    def _attend(
        self, level: int, context: Tensor, gloss: Tensor, batch: Batch, way: Way
    ) -> tuple[Tensor, Tensor]:
        in_gloss = batch["gloss_tokens"] > 0
        is_sense = in_gloss[..., 0]
        bias = self.distance_bias[level][batch["distances"] + self.reach]
        bias = bias.masked_fill(batch["context_tokens"] == 0, MASKED)
        bilinear = self.similarities[level]
        if way == "cached":
            similarity = torch.einsum("gknd,gsmd->gknsm", bilinear(context), gloss)
            return _coattend(similarity, context, gloss, bias, in_gloss)
        if way == "grouped":
            keys = _scattered(gloss @ bilinear.weight, is_sense)
            similarity = torch.einsum("gknd,gsmd->gknsm", context, keys)
            return _coattend(similarity, context, _scattered(gloss, is_sense), bias, in_gloss)

        # Each real sense becomes a group of one context and one gloss.
        owners = is_sense.nonzero()[:, 0]
        gloss = gloss[:, None]
        similarity = bilinear(context).index_select(0, owners) @ gloss.transpose(2, 3)
        c, g = _coattend(
            similarity[:, :, :, None],
            context.index_select(0, owners),
            gloss,
            bias[owners],
            in_gloss[is_sense][:, None],
        )
        return _scattered(c[:, 0, 0], is_sense)[:, None], _scattered(g[:, 0, 0], is_sense)[:, None]

    def forward(self, batch: Batch, way: Way = "plain") -> Tensor:
        """Scores [G, K, N]."""
        context_tokens = batch["context_tokens"]
        is_sense = batch["gloss_tokens"][..., 0] > 0
        contexts = self.encode(context_tokens.flatten(0, 1))
        glosses = self._glosses(batch, is_sense, way)
        betas = []
        summaries = []
        for level, (context, gloss) in enumerate(zip(contexts, glosses, strict=True)):
            context = context.unflatten(0, context_tokens.shape[:2])
            c, g = self._attend(level, context, gloss, batch, way)
            betas.append((c * g).sum(-1))
            summaries.append((c * _shares(is_sense)[:, None, :, None]).sum(2))

        alpha = self.balance.sigmoid()
        mu = alpha * self.word_scale * betas[0] + (1 - alpha) * betas[1]
        merged = self.output_dropout(self.transfer(summaries[0]).tanh() + summaries[1])
        projections = self.projections(batch["sense_indices"]).transpose(1, 2)
        nu = merged @ projections[:, :-1] + projections[:, -1:]
        mixture = self.mixtures(batch["entry_indices"]).sigmoid()[:, None]
        scores = mixture * mu + (1 - mixture) * nu
        scores = scores - self.rank_bias * torch.arange(is_sense.shape[1]).log1p()
        return scores.masked_fill(~is_sense[:, None], MASKED)


def model_like(features: Features, vectors: np.ndarray, layout: str) -> TorchHcan:
    """Of the sizes that ours would have. `layout` is "packed" or "padded"."""
    _, senses, entries = features.words.table_sizes
    model = TorchHcan(features.settings, vectors, senses, entries)
    model.packed = layout == "packed"
    return model


def training(
    model: TorchHcan, batches: Sequence[Arrays], way: Way, precision: str
) -> Callable[[], float]:
    def loss(batch: Batch) -> tuple[Tensor, float]:
        scores = model(batch, way).float()
        is_labelled = batch["gold"].any(-1)
        losses = scores.logsumexp(-1) - scores.masked_fill(~batch["gold"], MASKED).logsumexp(-1)
        return losses[is_labelled].mean(), int(is_labelled.sum())

    return training_work(model, itertools.cycle(batches), loss, precision)


def prediction(
    model: TorchHcan, features: Features, sentences: Sequence[Sentence], way: Way, precision: str
) -> Callable[[], float]:
    """As our own prediction does, it goes from sentences to answers."""
    instances = encode(sentences, features.vocabulary, features.inventory)
    asked = np.flatnonzero(instances.sense_count > 1)
    if way == "cached":
        steps = prediction_steps(instances, asked)
        batches = batches_of(features, instances, steps)
        with torch.inference_mode(), autocast(precision):
            model.cache_glosses(features.tables(instances).glosses.tokens)
    else:
        starts = range(0, len(asked), PAPER_BATCH)
        steps = [plain_step(instances, asked[start : start + PAPER_BATCH]) for start in starts]
        batches = [trimmed(batch) for batch in batches_of(features, instances, steps)]

    def predict() -> float:
        instances = encode(sentences, features.vocabulary, features.inventory)
        ranks = np.zeros(len(instances.targets), np.int64)
        with torch.inference_mode(), autocast(precision):
            for step, batch in zip(steps, batches, strict=True):
                best = model(tensors(batch), way).argmax(-1).numpy()
                is_member = step.members != NO_INSTANCE
                ranks[step.members[is_member]] = best[is_member]
        return len(instances.answers(ranks, features.inventory))

    return predict


def hcan(workload: Workload, precision: str, layout: str) -> dict[str, list[float]]:
    """In the paper's batches, and with no gloss cache."""
    settings, task, vectors = hcan_inputs(workload)
    batches = TrainingBatches(settings, task, vectors, seed=0)
    features = batches.features
    model = model_like(features, vectors.table(features.vocabulary.words), layout)
    train = workload.rates(training(model, paper_batches(batches), "plain", precision))
    predict = prediction(model.eval(), features, task.test[::_PLAIN_STRIDE], "plain", precision)
    return {"train": train, "predict": workload.rates(predict, seconds=0)}
