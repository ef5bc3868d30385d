"""The pseudo language model in PyTorch, with sparse tables."""

import itertools
from typing import Any

import torch
from torch import Tensor, nn

from experiments.benchmarks.fofe.workload import text_batches
from experiments.benchmarks.torch_training import Batch, training_work
from experiments.benchmarks.workloads import Workload
from fofe_wsd.paper.settings import FofeSettings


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


def fofe(workload: Workload, precision: str) -> dict[str, Any]:
    batches = text_batches(workload)
    model, size = TorchFofe(batches.settings, batches.words), batches.settings.batch_size
    source = map(batches.training, itertools.count())
    return {
        "train": workload.rates(training_work(model, source, lambda b: (model(b), size), precision))
    }
