"""What annotations call a tensor."""

from typing import Any

# A tensor of whichever backend Keras runs on, or a NumPy array. They share no class.
type Tensor = Any
type Shape = tuple[int | None, ...]  # None stands for an axis of any size
