"""The values that were chosen for a command or a run, from which its settings are made."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from wsd_tag.errors import WsdError
from wsd_tag.settings import Settings


@dataclasses.dataclass(frozen=True)
class Arguments:
    given: dict[str, Any]  # the flags that were set, by name, in the order of their last mention
    positional: tuple[str, ...] = ()
    bundled: Path | None = None  # the folder of the flagfiles that can be given by name

    def settings[S: Settings](self, group: type[S], defaults: Mapping[str, Any] | None = None) -> S:
        return group.from_values({**(defaults or {}), **self.given})

    def with_values(self, values: Mapping[str, Any]) -> Self:
        return dataclasses.replace(self, given=self.given | dict(values))

    def given_after(self, name: str) -> list[str]:
        names = list(self.given)
        return names[names.index(name) + 1 :]

    def required(self, name: str) -> str:
        if not self.given.get(name):
            raise WsdError(f"--{name} is required; see --help")
        return self.given[name]

    def optional(self, name: str) -> str | None:
        """An empty value is refused: it is more likely an unset variable than a choice."""
        return self.required(name) if name in self.given else None
