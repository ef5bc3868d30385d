"""Both models in PyTorch: fused LSTMs, no padded senses, sparse tables with SparseAdam."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from experiments.benchmarks.workloads import PAPER_BATCH, Workload, paper_batches, plain_batch
from fofe_wsd.paper.settings import FofeSettings
from hcan.paper.batches import TrainingBatches
from hcan.paper.settings import HcanSettings
from wsd_tag.arrays import Arrays
from wsd_tag.instances import encode

Batch = dict[str, Tensor]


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


class TorchFofe(nn.Module):
    """Reads what `TextBatches` makes, and returns the mean loss."""

    def __init__(self, settings: FofeSettings, words: int) -> None:
        super().__init__()
        self.settings = settings
        widths = [2 * settings.order * settings.embedding_size, *settings.hidden_sizes]
        self.embedding = nn.Embedding(words, settings.embedding_size, sparse=True)
        pairs = itertools.pairwise(widths)
        self.hidden = nn.Sequential(
            *(x for pair in pairs for x in (nn.Linear(*pair), nn.ReLU(inplace=True)))
        )
        self.word_vectors, self.word_biases = (
            nn.Embedding.from_pretrained(torch.zeros(words, width), freeze=False, sparse=True)
            for width in (widths[-1], 1)
        )

    def forward(self, batch: Batch) -> Tensor:
        settings, sentences, at = self.settings, batch["sentences"], batch["first"].long()
        distances = torch.arange(sentences.shape[1]) - at[..., None]
        counts = (sentences[:, None] == sentences.gather(1, at)[..., None]) & (
            distances.abs() <= settings.window
        )
        ages = [side * distances - 1 - skip for side in (-1, 1) for skip in range(settings.order)]
        age = torch.stack(ages, 2)
        powers = settings.forgetting_factors[0] ** torch.arange(
            sentences.shape[1], dtype=torch.float32
        )
        weights = powers[age.clamp(min=0)] * ((age >= 0) & counts[:, :, None])
        codes = weights.flatten(1, 2) @ self.embedding(batch["tokens"])
        contexts = self.hidden(codes.reshape(at.numel(), -1))

        names = ("labels", "draws")
        vectors = [self.word_vectors(batch[name]).to(contexts.dtype) for name in names]
        biases = [self.word_biases(batch[n])[:, 0] - batch[f"{n}_log_expected"] for n in names]
        right = (contexts * vectors[0]).sum(-1, dtype=torch.float32) + biases[0]
        accidents = batch["labels"][:, None] == batch["draws"]
        drawn = (contexts @ vectors[1].T + biases[1]).masked_fill(accidents, -1e9)
        return (nn.functional.softplus(drawn.logsumexp(-1) - right) * batch["real"]).mean()


def tensors(arrays: Arrays) -> Batch:
    return {name: torch.from_numpy(np.ascontiguousarray(x)) for name, x in arrays.items()}


def _autocast(precision: str) -> Any:
    return torch.autocast("cpu", torch.bfloat16, enabled=precision == "bfloat16")


def _training(
    model: nn.Module,
    batches: Iterator[Arrays],
    loss: Callable[[Batch], tuple[Tensor, float]],
    precision: str,
) -> Callable[[], float]:
    tables = [m.weight for m in model.modules() if isinstance(m, nn.Embedding) and m.sparse]
    dense = [p for p in model.parameters() if p.requires_grad and all(p is not t for t in tables)]
    optimizers = torch.optim.Adam(dense, 1e-4, fused=True), torch.optim.SparseAdam(tables)

    def work() -> float:
        with _autocast(precision):
            value, count = loss(tensors(next(batches)))
        value.backward()
        for optimizer in optimizers:
            optimizer.step()
            optimizer.zero_grad()
        return count

    return work


def hcan(workload: Workload, precision: str, packed: bool) -> dict[str, Any]:
    settings, task, vectors = workload.hcan()
    batches = TrainingBatches(settings, task, vectors, 0)
    features = batches.features
    model = TorchHcan(settings, vectors.table(features.vocabulary.words), *features.table_sizes[1:])
    model.packed = packed

    def training(source: Iterator[Arrays], grouped: bool) -> Callable[[], float]:
        def loss(batch: Batch) -> tuple[Tensor, float]:
            scores, real = model(batch, grouped).float(), batch["gold"].any(-1)
            losses = scores.logsumexp(-1) - scores.masked_fill(~batch["gold"], -1e9).logsumexp(-1)
            return losses[real].mean(), int(real.sum())

        return _training(model, source, loss, precision)

    def predict() -> float:
        instances = encode(task.test, features.vocabulary, task.inventory)
        ranks, asked = (
            np.zeros(len(instances.targets), np.int64),
            np.flatnonzero(instances.sense_count > 1),
        )
        with torch.inference_mode(), _autocast(precision):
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


def fofe(workload: Workload, precision: str) -> dict[str, Any]:
    batches = workload.fofe()
    model, size = TorchFofe(batches.settings, batches.words), batches.settings.batch_size
    source = map(batches.training, itertools.count())
    return {
        "train": workload.rates(_training(model, source, lambda b: (model(b), size), precision))
    }
