"""A standalone page of the instances that any system gets wrong."""

from collections.abc import Iterator, Sequence
from html import escape
from pathlib import Path

from common.formats.comparison import Comparison
from wsd_tag.records import Sentence
from wsd_tag.tagging.synsets import facts_of

_REACH = 40  # words of context on each side
_LEGEND = "Each instance that a system gets wrong, or leaves out, with its gold senses."
_HEAD = f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><title>Errors</title>
<meta name="viewport" content="width=device-width">
<style>
body {{ font: 16px/1.5 system-ui, sans-serif; max-width: 62em; margin: 2em auto; padding: 0 1em }}
h3 {{ font-size: .9em; color: #555; border-top: 1px solid #ccc; padding-top: .6em }}
th {{ font-weight: normal; text-align: left; vertical-align: top; padding-right: 1em }}
.wrong {{ color: #b00020 }}
</style>
<h1>Errors</h1>
<p>{_LEGEND}</p>
"""


def is_page(path: Path) -> bool:
    """Whether `page` made this file."""
    with path.open("rb") as file:
        return _LEGEND.encode() in file.read(1 << 14)


def page(
    names: Sequence[str], comparisons: Sequence[Comparison], sentences: Sequence[Sentence]
) -> str:
    """An instance has no context if `sentences` lack it."""
    places = {t.id: (sentence, t.position) for sentence in sentences for t in sentence.targets}
    differing: list[str] = []
    agreed: list[str] = []
    for id, gold in comparisons[0].gold.items():
        answers = [comparison.predicted.get(id, ()) for comparison in comparisons]
        if all(_is_right(answer, gold) for answer in answers):
            continue
        context = _context(*places[id]) if id in places else ""
        table = "".join(_table_lines(gold, names, answers))
        section = differing if len(set(map(frozenset, answers))) > 1 else agreed
        section.append(f"<h3>{escape(id)}</h3>\n{context}<table>\n{table}</table>\n")

    sections = {"The systems differ": differing, "All give one wrong answer": agreed}
    if len(names) == 1:
        sections = {"Wrong answers": agreed}
    parts = [f"<h2>{title}: {len(own)}</h2>\n{''.join(own)}" for title, own in sections.items()]
    return _HEAD + "".join(parts) + "</html>\n"


def _is_right(answer: Sequence[str], gold: Sequence[str]) -> bool:
    return bool(answer) and set(answer) <= set(gold)


def _context(sentence: Sentence, position: int) -> str:
    def shown(start: int, stop: int) -> str:
        return escape(" ".join(sentence.words[max(start, 0) : stop]).replace("_", " "))

    before = shown(position - _REACH, position)
    after = shown(position + 1, position + 1 + _REACH)
    return f"<p>{before} <mark>{shown(position, position + 1)}</mark> {after}</p>\n"


def _table_lines(
    gold: Sequence[str], names: Sequence[str], answers: Sequence[Sequence[str]]
) -> Iterator[str]:
    yield f"<tr><th>gold<th><td>{_glossed(gold)}\n"
    for name, answer in zip(names, answers, strict=True):
        verdict, sign = ("right", "✓") if _is_right(answer, gold) else ("wrong", "✗")
        senses = _glossed(answer) or "no answer"
        yield f'<tr class="{verdict}"><th>{escape(name)}<th>{sign}<td>{senses}\n'


def _glossed(senses: Sequence[str]) -> str:
    lines = []
    for sense in senses:
        facts = facts_of(sense)
        lines.append(f"<code>{escape(sense)}</code> {escape(facts.definition) if facts else ''}")
    return "<br>".join(lines)
