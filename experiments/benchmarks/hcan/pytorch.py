"""HCAN in PyTorch: fused LSTMs, no padded senses, and sparse tables."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from experiments.benchmarks.hcan.workload import (
    PAPER_BATCH,
    hcan_inputs,
    paper_batches,
    plain_batch,
)
from experiments.benchmarks.torch_training import Batch, autocast, tensors, training_work
from experiments.benchmarks.workloads import Workload
from hcan.paper.batches import TrainingBatches
from hcan.paper.settings import HcanSettings
from wsd_tag.arrays import Arrays
from wsd_tag.instances import encode


def _shares(mask: Tensor) -> Tensor:
    return mask / mask.sum(-1, keepdim=True).clamp(min=1)


def _scattered(values: Tensor, mask: Tensor) -> Tensor:
    """Undoes `tensor[mask]`, with zeros elsewhere."""
    return values.new_zeros(*mask.shape, *values.shape[1:]).index_put((mask,), values)


class TorchHcan(nn.Module):
    """Reads what `Features.padded` makes, with the axes of `hcan.coattention`.

    With `packed`, the LSTM skips padding. Without, it runs over the padding too, which changes the
    states a little but lets PyTorch use oneDNN's kernel; the benchmark takes the faster.
    """

    def __init__(
        self, settings: HcanSettings, vectors: np.ndarray, senses: int, words: int
    ) -> None:
        super().__init__()
        self.packed, self.reach = False, settings.context_words
        widths = (settings.embedding_size, 2 * settings.lstm_size)
        self.embedding = nn.Embedding.from_pretrained(torch.from_numpy(vectors).float())
        self.input_dropout, self.dropout = (
            nn.Dropout(settings.input_dropout),
            nn.Dropout(settings.dropout),
        )
        self.lstm = nn.LSTM(widths[0], settings.lstm_size, batch_first=True, bidirectional=True)
        self.similarities = nn.ModuleList(nn.Linear(width, width, bias=False) for width in widths)
        self.distance_bias = nn.Parameter(torch.zeros(2, 2 * self.reach + 1))
        self.transfer = nn.Linear(*widths)
        self.projections = nn.Embedding.from_pretrained(
            torch.zeros(senses, widths[1] + 1), freeze=False, sparse=True
        )
        self.mixtures = nn.Embedding(words, 1, sparse=True)
        self.rank_bias = settings.rank_bias + settings.prediction_rank_bias
        self.word_scale = settings.word_scale
        self.output_dropout = nn.Dropout(settings.output_dropout)
        self.balance = nn.Parameter(torch.zeros(()))

    def encode(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        vectors = self.input_dropout(self.embedding(tokens))
        if not self.packed:
            return vectors, self.dropout(self.lstm(vectors)[0])
        lengths = (tokens > 0).sum(-1).clamp(min=1)
        states = self.lstm(pack_padded_sequence(vectors, lengths, True, enforce_sorted=False))[0]
        return vectors, self.dropout(
            pad_packed_sequence(states, True, total_length=tokens.shape[1])[0]
        )

    @staticmethod
    def coattend(
        a: Tensor, c: Tensor, g: Tensor, bias: Tensor, in_c: Tensor, in_g: Tensor
    ) -> tuple[Tensor, Tensor]:
        """From A [G, K, n, N, m] to the context and gloss vectors [G, K, N, d]."""
        bias = bias.masked_fill(~in_c, -1e9)
        over_context = (a + bias[..., None, None]).softmax(2)
        over_gloss = a.float().masked_fill(~in_g[:, None, None], -1e9).softmax(4)
        on_context = (over_context * _shares(in_g)[:, None, None]).sum(4)
        on_gloss = (over_gloss * bias.softmax(-1)[..., None, None]).sum(2)
        return on_context.transpose(2, 3) @ c, torch.einsum("gksm,gsmd->gksd", on_gloss, g)

    def forward(self, batch: Batch, grouped: bool = False) -> Tensor:
        """Scores [G, K, N]. Unless `grouped`, K is 1 and only real senses meet their context."""
        context, gloss = batch["context_tokens"], batch["gloss_tokens"]
        in_c, in_g, is_sense = context > 0, gloss > 0, batch["senses"] >= 0
        levels = zip(self.encode(context.flatten(0, 1)), self.encode(gloss[is_sense]), strict=True)
        betas, contexts = [], []
        for level, (c, g) in enumerate(levels):
            c = c.unflatten(0, context.shape[:2])
            bias = self.distance_bias[level][batch["distances"] + self.reach]
            if grouped:
                keys = _scattered(g @ self.similarities[level].weight, is_sense)
                a = torch.einsum("gknd,gsmd->gknsm", c, keys)
                c, g = self.coattend(a, c, _scattered(g, is_sense), bias, in_c, in_g)
            else:
                owner, g = is_sense.nonzero()[:, 0], g[:, None]
                a = self.similarities[level](c).index_select(0, owner) @ g.transpose(2, 3)
                masks = in_c[owner], in_g[is_sense][:, None]
                pair = self.coattend(
                    a[:, :, :, None], c.index_select(0, owner), g, bias[owner], *masks
                )
                c, g = (_scattered(x[:, 0, 0], is_sense)[:, None] for x in pair)
            betas.append((c * g).sum(-1))
            contexts.append((c * _shares(is_sense)[:, None, :, None]).sum(2))
        alpha, weight = self.balance.sigmoid(), self.mixtures(batch["word_rows"]).sigmoid()[:, None]
        own = self.projections(batch["sense_rows"]).transpose(1, 2)
        merged = self.output_dropout(self.transfer(contexts[0]).tanh() + contexts[1])
        nu = merged @ own[:, :-1] + own[:, -1:]
        scores = (
            weight * (alpha * self.word_scale * betas[0] + (1 - alpha) * betas[1])
            + (1 - weight) * nu
        )
        scores = scores - self.rank_bias * torch.arange(is_sense.shape[1]).log1p()
        return scores.masked_fill(~is_sense[:, None], -1e9)


def hcan(workload: Workload, precision: str, packed: bool) -> dict[str, Any]:
    settings, task, vectors = hcan_inputs(workload)
    batches = TrainingBatches(settings, task, vectors, 0)
    features = batches.features
    model = TorchHcan(settings, vectors.table(features.vocabulary.words), *features.table_sizes[1:])
    model.packed = packed

    def training(source: Iterator[Arrays], grouped: bool) -> Callable[[], float]:
        def loss(batch: Batch) -> tuple[Tensor, float]:
            scores, real = model(batch, grouped).float(), batch["gold"].any(-1)
            losses = scores.logsumexp(-1) - scores.masked_fill(~batch["gold"], -1e9).logsumexp(-1)
            return losses[real].mean(), int(real.sum())

        return training_work(model, source, loss, precision)

    def predict() -> float:
        instances = encode(task.test, features.vocabulary, task.inventory)
        ranks, asked = (
            np.zeros(len(instances.targets), np.int64),
            np.flatnonzero(instances.sense_count > 1),
        )
        with torch.inference_mode(), autocast(precision):
            for start in range(0, len(asked), PAPER_BATCH):
                members = asked[start : start + PAPER_BATCH]
                scores = model(tensors(plain_batch(features, instances, members)))
                ranks[members] = scores[:, 0].argmax(-1).numpy()
        return len(instances.answers(ranks, task.inventory))

    rates = {
        "train": workload.rates(training(paper_batches(batches), False)),
        "train_grouped": workload.rates(training(map(batches.padded, itertools.count()), True)),
    }
    model.eval()
    return rates | {"predict": workload.rates(predict, seconds=0)}
