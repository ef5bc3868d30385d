"""The labelled spans that a tagger is adapted to, and the file that holds them."""

import json
import os
import re
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

from wsd_tag.errors import WsdError, reading
from wsd_tag.shipped import MODELS
from wsd_tag.tagging.parts import require_text
from wsd_tag.tagging.spans import Span

_CONTEXT = 1000  # characters that are kept on each side of a span
_FORMAT = "wsd_tag adapted tagger"
_FORMAT_VERSION = 1


class Example(NamedTuple):
    """`text[start:end]` has the `sense`: a WordNet sense key or synset name, or your own label."""

    text: str
    start: int
    end: int
    sense: str
    lemma: str | None = None
    pos: str | None = None
    definition: str = ""  # of your own label

    @classmethod
    def checked(cls, given: Sequence[Any] | Mapping[str, Any]) -> Self:
        """With no more of its text than is needed. A mapping may be a line of a JSON corpus."""
        example = cls(**_fields_of(given)) if isinstance(given, Mapping) else cls(*given)
        span = Span.checked((*example[1:3], example.lemma, example.pos), require_text(example.text))
        if not re.search(r"[^\W_]", example.text[span.start : span.end]):
            raise WsdError(f"{example.start} to {example.end} holds no word")
        if not (isinstance(example.sense, str) and example.sense.strip()):
            raise WsdError(f"its sense must be a label, not {example.sense!r}")
        origin = max(0, span.start - _CONTEXT)
        text = example.text[origin : span.end + _CONTEXT]
        offsets = span.start - origin, span.end - origin
        return cls(text, *offsets, example.sense.strip(), span.lemma, span.pos, example.definition)


def _fields_of(record: Mapping[str, Any]) -> dict[str, Any]:
    fields = {name: record[name] for name in Example._fields if record.get(name) not in (None, "")}
    if "span" in record:
        fields["start"], fields["end"] = record["span"]
    if senses := record.get("senses"):
        fields["sense"] = senses if isinstance(senses, str) else senses[0]
    return fields


def checked_examples(examples: Iterable[Any]) -> tuple[Example, ...]:
    checked = []
    for number, given in enumerate(examples, 1):
        try:
            checked.append(Example.checked(given))
        except (WsdError, TypeError, ValueError) as error:
            cause = str(error).removeprefix("Example.__new__() ")
            raise WsdError(f"example {number}: {cause}") from None
    return tuple(checked)


def save_examples(path: Path, name: str, folder: str, examples: Sequence[Example]) -> None:
    """The model is the shipped one of that `name`, or in `folder`. Only such a file is replaced."""
    if path.exists():
        try:
            load_examples(path)
        except WsdError:
            raise WsdError(f"{path}: exists, and isn't a saved tagger; use another name") from None
    content: dict[str, Any] = {"format": _FORMAT, "format_version": _FORMAT_VERSION}
    if name:
        content["model"] = name
    else:
        is_near = Path(folder).anchor == path.resolve().anchor  # as it isn't for gs://
        content["model_dir"] = os.path.relpath(folder, path.resolve().parent) if is_near else folder
    content["examples"] = [example._asdict() for example in examples]
    with reading(path), tempfile.TemporaryDirectory(dir=path.resolve().parent) as scratch:
        draft = Path(scratch, path.name)
        draft.write_text(json.dumps(content, indent=1), encoding="utf-8")
        draft.replace(path.resolve())


def load_examples(path: Path) -> tuple[str, str, tuple[Example, ...]]:
    """What `save_examples` was given."""
    with reading(path, ValueError, KeyError, TypeError):
        content = json.loads(path.read_bytes())
        if not isinstance(content, dict) or content.get("format") != _FORMAT:
            raise WsdError(f"{path}: neither a run folder nor a saved tagger")
        if content["format_version"] > _FORMAT_VERSION:
            raise WsdError(f"{path}: its format version needs a newer wsd-tag")
        name, folder = content.get("model", ""), content.get("model_dir", "")
        if not folder and name not in MODELS:
            raise WsdError(f"{path}: its model, {name!r}, doesn't come with this wsd-tag")
        if folder and "://" not in folder:
            folder = os.path.realpath(path.resolve().parent / folder)
        try:
            return name, folder, checked_examples(content["examples"])
        except WsdError as error:
            raise WsdError(f"{path}: {error}") from None
