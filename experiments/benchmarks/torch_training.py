"""A training step in PyTorch: fused Adam, and SparseAdam for tables."""

from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch import Tensor, nn

from wsd_tag.arrays import Arrays

Batch = dict[str, Tensor]


def tensors(arrays: Arrays) -> Batch:
    return {
        name: torch.from_numpy(np.require(array, requirements=["C", "W"]))
        for name, array in arrays.items()
    }


def autocast(precision: str) -> torch.autocast:
    return torch.autocast("cpu", torch.bfloat16, enabled=precision == "bfloat16")


def training_work(
    model: nn.Module,
    batches: Iterator[Arrays],
    loss: Callable[[Batch], tuple[Tensor, float]],
    precision: str,
) -> Callable[[], float]:
    """A step on the next batch, which returns its number of examples, as `loss` does."""
    embeddings = [module for module in model.modules() if isinstance(module, nn.Embedding)]
    tables = [embedding.weight for embedding in embeddings if embedding.sparse]
    table_ids = {id(table) for table in tables}
    trained = [weight for weight in model.parameters() if weight.requires_grad]
    dense = [weight for weight in trained if id(weight) not in table_ids]
    optimizers = [torch.optim.Adam(dense, 1e-4, fused=True), torch.optim.SparseAdam(tables)]

    def work() -> float:
        with autocast(precision):
            value, count = loss(tensors(next(batches)))
        value.backward()
        for optimizer in optimizers:
            optimizer.step()
            optimizer.zero_grad()
        return count

    return work
