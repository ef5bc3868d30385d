"""Senseval's lexical-sample XML: instances of one word, each with its own context."""

from pathlib import Path

from common.formats.content import content_of, pos_of, required
from common.formats.heads import Draft, draft_of
from common.formats.instance_ids import split_item
from common.formats.key_lines import normal_label
from common.formats.markup import Element
from wsd_tag.errors import WsdError
from wsd_tag.records import Sentence, Target


def read_instance(instance: Element, lexelt: Element, path: Path) -> Draft:
    id = required(instance, "id", path)
    lemma, pos = split_item(required(lexelt, "item", path))
    context = instance.find("context")
    words, tags, marks = ([], [], {}) if context is None else content_of(context)
    heads = [position for position, mark in marks.items() if mark.tag == "head"]
    if not heads:
        raise WsdError(f"{path}: instance {id} has no <head> in a <context>")
    labels = [normal_label(required(answer, "senseid", path)) for answer in instance.iter("answer")]
    target = Target(id, heads[0], lemma, pos or pos_of(lexelt.get("pos", "")), tuple(labels))
    return draft_of(Sentence(id, tuple(words), tuple(tags), (target,)), marks)
