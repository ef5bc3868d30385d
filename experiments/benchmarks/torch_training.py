"""A training step in PyTorch: fused Adam, and SparseAdam for tables."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from wsd_tag.arrays import Arrays

Batch = dict[str, Tensor]


def tensors(arrays: Arrays) -> Batch:
    return {name: torch.from_numpy(np.ascontiguousarray(x)) for name, x in arrays.items()}


def autocast(precision: str) -> Any:
    return torch.autocast("cpu", torch.bfloat16, enabled=precision == "bfloat16")


def training_work(
    model: nn.Module,
    batches: Iterator[Arrays],
    loss: Callable[[Batch], tuple[Tensor, float]],
    precision: str,
) -> Callable[[], float]:
    tables = [m.weight for m in model.modules() if isinstance(m, nn.Embedding) and m.sparse]
    dense = [p for p in model.parameters() if p.requires_grad and all(p is not t for t in tables)]
    optimizers = torch.optim.Adam(dense, 1e-4, fused=True), torch.optim.SparseAdam(tables)

    def work() -> float:
        with autocast(precision):
            value, count = loss(tensors(next(batches)))
        value.backward()
        for optimizer in optimizers:
            optimizer.step()
            optimizer.zero_grad()
        return count

    return work
