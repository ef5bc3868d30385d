import numpy as np
import pytest

from common.corpora.task import Task, TaskSettings, load_task
from experiments import hcan_train, training
from wsd_tag.inventory import Inventory, Synset
from wsd_tag.loading import load_system
from wsd_tag.records import Sentence, Target

SCALED = ("epochs", "lemma_cap", "rare_word_bias")


def task_of(words, instances_per_word, inventory_name="WordNet 3.0"):
    senses = {(f"w{i}", "n"): [("a", 0), ("b", 0)] for i in range(words)}
    targets = tuple(Target("", 0, lemma, pos, ("a",)) for lemma, pos in senses)
    train = [Sentence("d", ("w",), ("",), targets)] * instances_per_word
    return Task(Inventory.build(inventory_name, senses, [Synset()]), train, {}, {}, {})


def scaled(task, *flags, flagfile="hcan_quick"):
    arguments = training.arguments_of("hcan", [f"--flagfile={flagfile}", *flags])
    given = training.kind_named("hcan").adjusted(arguments, task).given
    return [given.get(name, 0) for name in SCALED]


def test_a_lexical_sample_gets_more_epochs_and_keeps_every_instance():
    epochs, cap, bias = scaled(task_of(1, 3600, "the training labels"))
    assert (epochs, bias) == (16, 0)  # 13 steps to an epoch
    assert cap >= 3600


def test_a_small_all_words_corpus_gets_a_stronger_prior_and_no_more_epochs():
    assert scaled(task_of(400, 2)) == [2, 400, 10.0]
    assert scaled(task_of(4000, 5)) == [2, 400, 1.1]


def test_later_flags_keep_their_values():
    task = task_of(1, 3600)
    assert scaled(task, "--epochs", "2", "--lemma_cap=9")[:2] == [2, 9]
    assert scaled(task, "--noscale_to_corpus") == [2, 400, 0]
    assert scaled(task, flagfile="hcan_cpu")[0] == 16


def test_semcor_keeps_its_recipes(real_data):
    real_data("semcor", "evaluation")
    task = load_task(TaskSettings(held_out=0, test="none"))
    assert scaled(task) == [2, 400, 0]
    assert scaled(task, flagfile="hcan_cpu") == [3, 400, 0]


def test_the_prior_falls_with_a_words_instances_and_is_saved(tmp_path, capsys):
    flags = ["--flagfile=hcan_sample", "--max_steps=0", "--precision=float32"]
    odds = []
    for bias in (0, 3):
        hcan_train.main([*flags, f"--rare_word_bias={bias}", f"--model_dir={tmp_path}/{bias}"])
        task = load_task(TaskSettings(train="sample"))
        instances, table = load_system(tmp_path / str(bias), "float32").rank(task.test)
        odds.append(np.log(table[:, 0] / table[:, 1].clip(1e-30)))
    seen = [(t.lemma, t.pos) for sentence in task.train for t in sentence.targets]
    for target, count, gain in zip(
        instances.targets, instances.sense_count, odds[1] - odds[0], strict=True
    ):
        if count > 1:
            rarity = np.exp(-seen.count((target.lemma, target.pos)) / 20)
            assert gain == pytest.approx(3 * rarity * np.log(2), abs=1e-3)
    out = capsys.readouterr().out
    assert "(first sense " in out and "first sense F1" in out
