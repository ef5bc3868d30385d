"""A model's weights as arrays, each named by its whole path.

State that doesn't train is saved too. A layer opts out by listing, in `rebuilt_weights`, the names
of those that it gets back exactly from a seed or from another file.
"""

import collections
import re
from collections.abc import Iterator, Sequence

import keras
import numpy as np

from common.nn.table import RowTable
from wsd_tag.arrays import Arrays
from wsd_tag.errors import WsdError

_ROOT = "model"

type _Named = keras.Layer | keras.Variable


def saved_variables(model: keras.Layer) -> dict[str, keras.Variable]:
    """By path, such as model/output/mixtures/table. A shared one is under its first path."""
    variables = {}
    seen = set()
    for path, variable in _paths(model, _ROOT):
        if id(variable) not in seen:
            seen.add(id(variable))
            variables[path] = variable
    return variables


def saved_arrays(model: keras.Layer) -> Arrays:
    return {path: variable.numpy() for path, variable in saved_variables(model).items()}


def assign_weights(model: keras.Layer, arrays: Arrays, source: str) -> None:
    """Takes what `saved_arrays` gave, or a format 1 file. `source` stands for it in errors."""
    variables = saved_variables(model)
    has_whole_paths = any(name.startswith(f"{_ROOT}/") for name in arrays)
    if has_whole_paths:
        names = list(variables)
    else:
        names = [_short_name(variable) for variable in variables.values()]
    for name, variable in zip(names, variables.values(), strict=True):
        if name not in arrays or arrays[name].shape != tuple(variable.shape):
            raise WsdError(f"{source}: has no {name} of shape {tuple(variable.shape)}")
        variable.assign(arrays[name])
    if unused := arrays.keys() - set(names):
        raise WsdError(f"{source}: has {min(unused)}, which the model lacks")


def copy_weights(
    source: keras.Layer, model: keras.Layer, moved: Sequence[tuple[RowTable, np.ndarray]] = ()
) -> None:
    """Gives `model` the weights of a like one, whose tables may be for other words or senses.

    `moved` has each such table of `model`, and for each of its table rows, the source's. One that
    has -1 stays as it is.
    """
    source_rows = {id(table.table): rows for table, rows in moved}
    arrays = saved_arrays(source)
    for path, variable in saved_variables(model).items():
        values = arrays[path]
        if (rows := source_rows.get(id(variable))) is not None:
            values = np.where(rows[:, None] >= 0, values[rows], variable.numpy())
        variable.assign(values)


def _short_name(variable: keras.Variable) -> str:
    """Its name in format 1: its layer's and its own, as in dense.kernel."""
    return ".".join(variable.path.split("/")[-2:])


def _paths(layer: keras.Layer, path: str) -> Iterator[tuple[str, keras.Variable]]:
    """`Variable.path` won't do: it depends on who built the layer, and need not be unique."""
    sublayers = layer._flatten_layers(include_self=False, recursive=False)
    in_sublayers = {id(variable) for sublayer in sublayers for variable in sublayer.variables}
    own = [variable for variable in layer.variables if id(variable) not in in_sublayers]
    rebuilt = getattr(layer, "rebuilt_weights", ())
    for name, variable in _stable_names(own):
        if variable.name not in rebuilt:
            yield f"{path}/{name}", variable
    for name, sublayer in _stable_names(sublayers):
        yield from _paths(sublayer, f"{path}/{name}")


def _stable_names[T: _Named](siblings: Sequence[T]) -> Iterator[tuple[str, T]]:
    """Names them dense, dense#2 and so on.

    Numbers in their own names are dropped, as Keras counts all the layers that a process has made.
    """
    counts: collections.Counter[str] = collections.Counter()
    for sibling in siblings:
        name = re.sub(r"_\d+|#", "", sibling.name)
        counts[name] += 1
        suffix = "" if counts[name] == 1 else f"#{counts[name]}"
        yield name + suffix, sibling
