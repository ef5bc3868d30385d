"""The pseudo language model in PyTorch, with sparse tables."""

import itertools

import torch
from torch import Tensor, nn

from experiments.benchmarks.fofe.workload import fofe_settings, load_batches
from experiments.benchmarks.torch_training import Batch, training_work
from experiments.benchmarks.workloads import Workload
from fofe_wsd.paper.settings import FofeSettings

_LEFT, _RIGHT = -1, 1


class TorchFofe(nn.Module):
    """Reads a `PretrainingBatch`, and returns the mean loss."""

    def __init__(self, settings: FofeSettings, words: int) -> None:
        super().__init__()
        self.settings = settings
        self.embedding = nn.Embedding(words, settings.embedding_size, sparse=True)
        widths = [2 * settings.order * settings.embedding_size, *settings.hidden_sizes]
        self.hidden = nn.Sequential()
        for inputs, outputs in itertools.pairwise(widths):
            self.hidden.extend([nn.Linear(inputs, outputs), nn.ReLU(inplace=True)])
        self.word_vectors = _zero_table(words, widths[-1])
        self.word_biases = _zero_table(words, 1)

    def forward(self, batch: Batch) -> Tensor:
        labels, draws = batch["labels"], batch["draws"]
        codes = self._code_weights(batch) @ self.embedding(batch["tokens"])
        contexts = self.hidden(codes.reshape(len(labels), -1))

        label_vectors = self.word_vectors(labels).to(contexts.dtype)
        label_biases = self.word_biases(labels)[:, 0] - batch["labels_log_expected"]
        label_scores = (contexts * label_vectors).sum(-1, dtype=torch.float32) + label_biases

        draw_vectors = self.word_vectors(draws).to(contexts.dtype)
        draw_biases = self.word_biases(draws)[:, 0] - batch["draws_log_expected"]
        draw_scores = contexts @ draw_vectors.T + draw_biases
        draw_scores = draw_scores.masked_fill(labels[:, None] == draws, -1e9)

        losses = nn.functional.softplus(draw_scores.logsumexp(-1) - label_scores)
        return (losses * batch["real"]).mean()

    def _code_weights(self, batch: Batch) -> Tensor:
        """[rows, targets × codes, tokens], the weight of each token in each code."""
        settings = self.settings
        sentences, positions = batch["sentences"], batch["first"].long()
        length = sentences.shape[1]
        distances = torch.arange(length) - positions[..., None]  # [rows, targets, tokens]
        in_sentence = sentences[:, None] == sentences.gather(1, positions)[..., None]
        in_reach = in_sentence & (distances.abs() <= settings.window)

        sides_and_skips = itertools.product((_LEFT, _RIGHT), range(settings.order))
        ages = torch.stack([side * distances - 1 - skip for side, skip in sides_and_skips], 2)
        powers = settings.forgetting_factors[0] ** torch.arange(length, dtype=torch.float32)
        in_code = (ages >= 0) & in_reach[:, :, None]
        return (powers[ages.clamp(min=0)] * in_code).flatten(1, 2)


def _zero_table(words: int, width: int) -> nn.Embedding:
    return nn.Embedding.from_pretrained(torch.zeros(words, width), freeze=False, sparse=True)


def fofe(workload: Workload, precision: str, batches_path: str) -> dict[str, list[float]]:
    settings = fofe_settings(workload)
    batches, words = load_batches(batches_path)
    model = TorchFofe(settings, words)

    def loss_and_count(batch: Batch) -> tuple[Tensor, float]:
        return model(batch), settings.batch_size

    return {"train": workload.rates(training_work(model, batches, loss_and_count, precision))}
