"""JSON Lines: on each line a text, a span of it, and that span's senses."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TypeGuard

from common.files import fingerprint
from common.formats.content import joined, pos_of
from common.formats.heads import Draft, plain_guesses
from common.formats.key_lines import normal_label
from wsd_tag.decoding import text_lines
from wsd_tag.errors import WsdError, reading
from wsd_tag.records import GuessedTarget, Sentence, Target

SUFFIX = ".jsonl"
_CONTEXT_FIELDS = {"text", "document", "tags"}  # a line with no others is a sentence with no target
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")

type _Record = dict[str, Any]


class _BadLineError(Exception):
    """Says what is wrong with a line. The reader adds the place."""


def read_drafts(path: Path) -> Iterator[Draft]:
    """Consecutive lines with the same words, in one document, make one sentence."""
    held: Draft | None = None
    for draft in _line_drafts(path):
        if held and _continues(held.sentence, draft.sentence):
            targets = held.sentence.targets + draft.sentence.targets
            held = Draft(held.sentence._replace(targets=targets), held.guesses | draft.guesses)
            continue
        if held:
            yield held
        held = draft
    if held:
        yield held


def _continues(earlier: Sentence, later: Sentence) -> bool:
    if not (earlier.targets and later.targets):
        return False
    is_further_on = earlier.targets[-1].position < later.targets[0].position
    return is_further_on and earlier._replace(targets=()) == later._replace(targets=())


def _line_drafts(path: Path) -> Iterator[Draft]:
    count = 0
    with reading(path), path.open("rb") as file:
        for line_number, line in enumerate(text_lines(file, path), 1):
            if not line.strip():
                continue
            count += 1
            try:
                yield _draft(_record(line), usual_id=f"{joined(path.stem)}.{count}")
            except _BadLineError as error:
                raise WsdError(f"{path}, line {line_number}: {error}") from None


def _record(line: str) -> _Record:
    """The line's fields. One that is null counts as absent."""
    try:
        record = json.loads(line)
    except (ValueError, RecursionError) as error:
        reason = getattr(error, "msg", "too large or too deep")
        raise _BadLineError(f"not JSON ({reason}); each line must be one whole object") from None
    if not isinstance(record, dict) or not isinstance(record.get("text"), str):
        raise _BadLineError('expected an object with a "text", a "span" and its "senses"')
    if _HALF_CHARACTER.search(json.dumps(record, ensure_ascii=False)):
        raise _BadLineError("holds half of a character, as an escape such as \\ud83d")
    return {name: value for name, value in record.items() if value is not None}


def _draft(record: _Record, usual_id: str) -> Draft:
    text = record["text"]
    document = _name(record, "document") or fingerprint(text)
    if record.keys() <= _CONTEXT_FIELDS:
        words = tuple(text.split())
        return Draft(Sentence(document, words, _tags(record, len(words)), ()), {})

    start, end = _span(record)
    before = text[:start].split()
    words = (*before, joined(text[start:end]), *text[end:].split())
    target_class = GuessedTarget if record.get("guessed") is True else Target
    target = target_class(
        id=_name(record, "id") or usual_id,
        position=len(before),
        lemma=_name(record, "lemma").lower(),
        pos=_pos(record),
        senses=_senses(record),
    )
    sentence = Sentence(document, words, _tags(record, len(words)), (target,))
    is_named = target.lemma and "pos" in record
    return Draft(sentence, {} if is_named else {target: plain_guesses(sentence, target)})


def _name(record: _Record, field: str) -> str:
    value = record.get(field, "")
    if type(value) not in (str, int):
        raise _BadLineError(f'"{field}" must be a string')
    return joined(str(value))


def _span(record: _Record) -> tuple[int, int]:
    text = record["text"]
    span = record.get("span", [record.get("start"), record.get("end")])
    if not (isinstance(span, list) and len(span) == 2 and all(map(_is_whole, span))):
        raise _BadLineError('needs "span": [start, end], or "start" and "end", as whole numbers')
    start, end = map(int, span)
    if not 0 <= start < end <= len(text):
        raise _BadLineError(f"the span {span} is not within its text of {len(text)} characters")
    if text[start:end].isspace():
        raise _BadLineError(f"the span {span} holds no word")
    if _splits_a_word(text, start) or _splits_a_word(text, end):
        raise _BadLineError(
            f"the span {span} is {text[start:end][:40]!r}, which cuts a word; offsets count "
            "characters from 0, and the end is one past the last"
        )
    return start, end


def _is_whole(value: object) -> bool:
    """pandas writes 3 as 3.0, in a column that has gaps."""
    return type(value) is int or (type(value) is float and value.is_integer())


def _splits_a_word(text: str, offset: int) -> bool:
    if not 0 < offset < len(text) or text.startswith(("n't", "n’t"), offset):
        return False
    return text[offset - 1].isalnum() and text[offset].isalnum()


def _pos(record: _Record) -> str:
    tag = _name(record, "pos")
    if tag and not pos_of(tag):
        raise _BadLineError(f'"pos" is {tag}; expected n, v, a, r, or a universal or Penn tag')
    return pos_of(tag)


def _senses(record: _Record) -> tuple[str, ...]:
    senses = record.get("senses", record.get("sense", []))
    senses = [senses] if isinstance(senses, str) else senses
    if not _is_strings(senses):
        raise _BadLineError('"senses" must be a string, or a list of them')
    return tuple(normal_label(joined(sense)) for sense in senses if sense.strip())


def _tags(record: _Record, word_count: int) -> tuple[str, ...]:
    tags = record.get("tags", [""] * word_count)
    if not _is_strings(tags) or len(tags) != word_count:
        raise _BadLineError(f'"tags" must have a string for each of the {word_count} words')
    return tuple(tags)


def _is_strings(value: object) -> TypeGuard[list[str]]:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def written(sentences: Iterable[Sentence]) -> Iterator[bytes]:
    """The lines of a file that `read_drafts` reads back."""
    for sentence in sentences:
        for record in _records_of(sentence):
            yield json.dumps(record).encode() + b"\n"


def _records_of(sentence: Sentence) -> Iterator[_Record]:
    words = [word or "_" for word in sentence.words]  # an empty one must keep its place
    context: _Record = {"document": sentence.document, "text": " ".join(words)}
    if any(sentence.tags):
        context["tags"] = sentence.tags
    if not sentence.targets:
        yield context
    for target in sentence.targets:
        start = sum(len(word) + 1 for word in words[: target.position])
        record: _Record = {
            "id": target.id,
            "span": [start, start + len(words[target.position])],
            "lemma": target.lemma,
            "pos": target.pos,
            "senses": target.senses,
        }
        if isinstance(target, GuessedTarget):
            record["guessed"] = True
        yield record | context
