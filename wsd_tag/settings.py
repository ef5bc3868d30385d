"""Settings: frozen dataclasses whose fields carry their help text and their legal values."""

import dataclasses
import math
import operator
from collections.abc import Mapping
from typing import Any, Self

from wsd_tag.errors import WsdError

_BOUNDS = {
    "at_least": operator.ge,
    "above": operator.gt,
    "at_most": operator.le,
    "below": operator.lt,
}


def setting[T](default: T, help: str, **rules: Any) -> T:
    """Declares a field.

    `rules` are `choices`; the bounds `at_least`, `above`, `at_most` and `below`, which hold for
    each item of a tuple; `path=True` for a value that may name files; and `free=True` for one that
    may change when a run resumes. `fixed=True` is for one that a model's weights depend on, so
    that a run which starts from them can't change it. `in_older_runs` maps an automatic choice to
    the value that runs had before the setting existed, so that they go on as they began.
    """
    return dataclasses.field(default=default, metadata={"help": help, **rules})


@dataclasses.dataclass(frozen=True)
class Settings:
    """Base class. Field names are flag names, so they are unique among a command's settings."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            if value == ():
                raise WsdError(f"--{field.name}: needs at least one value")
            items = value if isinstance(value, tuple) else (value,)
            for item in items:
                problem = _problem(item, field.metadata)
                if problem:
                    raise WsdError(f"--{field.name}={item}: must be {problem}")

    @classmethod
    def from_values(cls, values: Mapping[str, Any]) -> Self:
        """Takes this class's fields from `values`, and defaults for the ones that it lacks."""
        own: dict[str, Any] = {}
        for field in dataclasses.fields(cls):
            if field.name in values:
                value = values[field.name]
                own[field.name] = tuple(value) if isinstance(value, list) else value  # from JSON
        return cls(**own)


def unstored_value(field: dataclasses.Field[Any]) -> Any:
    """The value that a setting has in a run which began before the setting existed."""
    older_values = field.metadata.get("in_older_runs", {})
    return older_values.get(field.default, field.default)


def _problem(value: Any, rules: Mapping[str, Any]) -> str | None:
    """What the value must be and isn't, if anything."""
    if isinstance(value, float) and not math.isfinite(value):
        return "a finite number"
    if "choices" in rules and value not in rules["choices"]:
        return "one of " + ", ".join(rules["choices"])
    for name, holds in _BOUNDS.items():
        if name in rules and not holds(value, rules[name]):
            return f"{name.replace('_', ' ')} {rules[name]}"
    return None
