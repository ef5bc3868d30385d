import collections
from xml.sax.saxutils import escape

from common.corpora.task import TaskSettings, load_task
from common.resources import load, store
from wsd_tag.records import targets_of


def words_of(inventory):
    return map(inventory.word, range(len(inventory.word_starts) - 1))


def assert_ordered_by_training(task):
    counts = collections.Counter(key for t in targets_of(task.train) for key in t.senses)
    inventory = task.inventory
    for word in words_of(inventory):
        order = [
            (-counts[inventory.keys[sense]], inventory.synset_number(sense))
            for sense in inventory.senses(*word)
        ]
        assert order == sorted(order)


def test_a_new_order_keeps_each_senses_word_and_gloss():
    usual = load_task(TaskSettings(train="sample"))
    task = load_task(TaskSettings(train="sample", sense_order="training"))
    assert_ordered_by_training(task)
    for word in words_of(usual.inventory):
        before, after = (
            {own.keys[sense]: own.definition(sense) for sense in own.senses(*word)}
            for own in (usual.inventory, task.inventory)
        )
        assert before == after
    assert task.provenance["inventory"] != usual.provenance["inventory"]


def test_held_out_semcor_has_no_say_in_the_order(real_data, monkeypatch):
    real_data("semcor")
    monkeypatch.setattr(store, "has_evaluation", lambda: False)
    task = load_task(TaskSettings())
    assert task.is_ordered_by_training and task.inventory.is_wordnet
    assert_ordered_by_training(task)


def test_semcors_text_is_recognised_in_another_format(real_data, tmp_path):
    real_data("semcor")
    sentences = [s for s in load.corpus("semcor").value[:40] if s.targets]

    def task_of(first_word):
        lexelts = "".join(
            f'<lexelt item="bank.n"><instance id="{number}"><answer senseid="bank%1:14:00::"/>'
            f"<context>{first_word} <head>{escape(s.words[0])}</head> "
            f"{escape(' '.join(s.words[1:]))}</context></instance></lexelt>"
            for number, s in enumerate(sentences)
        )
        (tmp_path / "a.xml").write_text(f"<corpus>{lexelts}</corpus>")
        return load_task(TaskSettings(train=str(tmp_path / "a.xml"), dev="none", test="held-out"))

    assert task_of("").inventory.candidates("bank", "n")[0] == "bank%1:14:00::"
    assert task_of("Other").inventory.candidates("bank", "n")[0] == "bank%1:17:01::"
