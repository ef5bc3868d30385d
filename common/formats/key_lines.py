"""The lines of a key file: `id senses`, or Senseval's `item id senses`."""

import gzip
import re
import unicodedata
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from typing import Any

from common.formats.instance_ids import Name, split_item
from wsd_tag.decoding import text_blocks
from wsd_tag.errors import WsdError, reading
from wsd_tag.records import SPECIAL_TAGS, key_pos

type Weights = dict[str, float | None]  # by sense; None where the file gives none

_REMARK = re.compile(r"!!|(?:^|\s)#(?:\s|$)")
_NUMBER = re.compile(r"[-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d{1,2})?%?")
_FRACTION = re.compile(r"-?0?[.,]\d+|1[.,]0+|\d(?:\.\d+)?[eE]-\d+")
_PLAIN_KEY = re.compile(r"[a-z_]+%[1-5]:\d\d:\d\d:[a-z_]*:\d*")
_KEY_START = re.compile(r"%[1-5]:")
_RUN_TOGETHER = re.compile(r'[,;|"]|%.*%|%(?:[^:]*:){4}\d*+.')
_ANSWER_ELEMENT = re.compile(r'<answer\s+head="([^"]+)"\s+senseid="([^"]+)"\s*/>')
_CORPUS_START = re.compile(r"\s*<(?:\?xml|!DOCTYPE|corpus|lexelt|contextfile)\b")
_HEADING = re.compile(
    r"(?:(?:item|lexelt|doc(?:ument)?)[\s_]*(?:id)?\s+)?(?:instance[\s_]*)?(?:id|instance)\s+"
    r"(?:gold|sense|label|key|answer)[\w\s]*",
    re.IGNORECASE,
)
_SPAN = re.compile(r"(d\d+\.s\d+\.t)\d+ \1\d+ (?:bn|wn|wiki):")


def normal_label(label: str) -> str:
    """Sense keys are lower case. Other labels keep their case, and get composed accents."""
    if key_pos(label):
        return label.lower().removeprefix("wn:")
    return unicodedata.normalize("NFC", label)


def looks_like_key(label: str) -> bool:
    return bool(_KEY_START.search(label))


class KeyLines:
    """A key file, split into fields. `has_items` is None if its own lines can't tell."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lines = _fields_by_line(path)
        has_long_lines = any(len(fields) > 2 for _, fields in self._lines)
        self.has_items = self._told_by_sense_keys() if has_long_lines else False
        if self.has_items is None:
            self.has_items = self._told_by_shape()

    def settle_columns(self, known_ids: Collection[str]) -> None:
        """Where the file can't tell which column holds the ids, those of another file do."""
        if self.has_items is not None:
            return
        first, second = (sum(f[column] in known_ids for _, f in self._lines) for column in (0, 1))
        if first == second:
            number, fields = self._lines[0]
            raise WsdError(
                f"{self.path}, line {number}: {fields[1]} may be an id or a sense; write each "
                "item as WORD.POS, or if there are no items, each sense on a line of its own"
            )
        self.has_items = second > first

    def instances(self) -> dict[Name, Weights]:
        """Lines that repeat an instance add to its senses, as in the official scorer."""
        first_sense = 2 if self.has_items else 1
        numbers_are_labels = self._numbers_are_labels(first_sense)
        instances: dict[Name, Weights] = {}
        for number, fields in self._lines:
            try:
                senses = _weighted_senses(fields[first_sense:], numbers_are_labels)
            except ValueError as error:
                raise WsdError(f"{self.path}, line {number}: {error}") from None
            name = Name(fields[0], fields[1]) if self.has_items else Name("", fields[0])
            if name in instances:
                instances[name].update(senses)
            else:
                instances[name] = senses
        return instances

    def _told_by_sense_keys(self) -> bool | None:
        """An id is never a sense key, so the senses start with the first of those."""
        examples: dict[bool, int] = {}  # whether a line has an item -> the first such line
        for number, fields in self._lines:
            if len(fields) == 2 and False in examples:
                continue
            if len(fields) > 1 and looks_like_key(fields[1]):
                examples.setdefault(False, number)
            elif any(map(looks_like_key, fields[2:])):
                examples.setdefault(fields[1] not in SPECIAL_TAGS, number)
        if len(examples) == 2:
            raise WsdError(
                f"{self.path}: line {examples[True]} has two columns before its senses and line "
                f"{examples[False]} has one; all must have an item and an id, or just an id"
            )
        if True in examples and all(_FRACTION.fullmatch("".join(f[1:2])) for _, f in self._lines):
            raise WsdError(f"{self.path}, line {examples[True]}: a weight must follow its sense")
        return next(iter(examples), None)

    def _told_by_shape(self) -> bool | None:
        """For labels that aren't sense keys, and so can look like ids."""
        long = [fields for _, fields in self._lines if len(fields) > 2]
        if 2 * len(long) < len(self._lines) or any(_FRACTION.fullmatch(f[2]) for f in long):
            return False
        if all(split_item(item)[1] or _continues(id, item) for item, id, *_ in long):
            return True
        first_repeats = len({fields[0] for fields in long}) < len(long)
        if first_repeats and len({(fields[0], fields[1]) for fields in long}) == len(long):
            return True
        return False if len(long) < len(self._lines) else None

    def _numbers_are_labels(self, first_sense: int) -> bool:
        """Some tasks number their senses. A number after one is then a sense, not its weight."""
        answers = [f[first_sense:] for _, f in self._lines if len(f) > first_sense + 1]
        in_pairs = len(answers) == len(self._lines) and all(len(a) % 2 == 0 for a in answers)
        if in_pairs and any(_FRACTION.fullmatch(answer[1]) for answer in answers):
            return False
        if all(looks_like_key(answer[0]) for answer in answers):
            return False
        firsts = {fields[first_sense] for _, fields in self._lines if len(fields) > first_sense}
        return any(_NUMBER.fullmatch(first.partition("/")[0]) for first in firsts)


def _continues(id: str, item: str) -> bool:
    """As the id art.40001 does the item art, and d00.s00.t01 the document d00."""
    return id.startswith(item) and not id[len(item) : len(item) + 1].isalnum()


def _fields_by_line(path: Path) -> list[tuple[int, list[str]]]:
    """The number and the fields of each line that has any."""
    opener: Callable[[Path, str], Any] = gzip.open if path.suffix == ".gz" else open
    with reading(path, zlib.error), opener(path, "rb") as file:
        text = "".join(text_blocks(file, path))
    numbered: Iterable[tuple[int, str]] = enumerate(text.splitlines(), 1)
    if any(sign in text for sign in "\ufeff!#<"):
        numbered = ((number, part) for number, line in numbered for part in _plain_lines(line))
    lines = [(number, fields) for number, line in numbered if (fields := line.split())]
    if not lines:
        raise WsdError(f"{path}: holds no answers")
    number, fields = lines[0]
    if fault := _other_format(" ".join(fields)):
        raise WsdError(f"{path}, line {number}: {fault}")
    return lines


def _plain_lines(line: str) -> Iterator[str]:
    """Without remarks and markup. A byte order mark starts a line, as it starts a joined file."""
    for part in line.split("\ufeff"):
        part = _REMARK.split(part, maxsplit=1)[0]
        element = _ANSWER_ELEMENT.fullmatch(part.strip())  # SemEval-2007's key is made of these
        yield " ".join(element.groups()) if element else part


def _other_format(first_line: str) -> str:
    if _CORPUS_START.match(first_line):
        return "this is XML, not a key file; a corpus's name must end in .xml or .pos"
    if _HEADING.fullmatch(first_line):
        return "a key file has no heading; remove this line"
    first, _, rest = first_line.partition(" ")
    if rest and key_pos(first) and not looks_like_key(rest):
        return "the sense key must come after the id"
    if _SPAN.match(first_line):
        return "SemEval-2015's keys name spans, not instances; use the unified set semeval2015"
    return ""


def _weighted_senses(fields: list[str], numbers_are_labels: bool) -> Weights:
    """A weight follows its sense, after a slash or as the next field."""
    if len(fields) == 1 and _PLAIN_KEY.fullmatch(fields[0]):  # nearly every line
        return {fields[0]: None}
    if not fields:
        raise ValueError("expected an id, a space and a sense")
    keyed = any(map(looks_like_key, fields))
    weights: Weights = {}
    unweighted = ""  # the sense before this field, if it has no weight yet
    for field in fields:
        is_weight = _NUMBER if keyed or not numbers_are_labels else _FRACTION
        if unweighted and is_weight.fullmatch(field):
            weights[unweighted], unweighted = _value(field), ""
            continue
        label, _, weight = field.rpartition("/")
        if not (label and _NUMBER.fullmatch(weight)):
            label, weight = field, ""
        if keyed and label not in SPECIAL_TAGS:
            if not looks_like_key(label):
                raise ValueError(f"{label} stands among sense keys; a remark must follow !!")
            if _RUN_TOGETHER.search(label):
                raise ValueError(f"{label} is not one sense key; only spaces separate the fields")
        label = normal_label(label)
        weights[label] = _value(weight) if weight else None
        unweighted = "" if weight else label
    return weights


def _value(number: str) -> float:
    return float(number.removesuffix("%").replace(",", "."))
