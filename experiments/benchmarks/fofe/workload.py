"""The data and sizes that all of FOFE's contenders share."""

from pathlib import Path

from common.text.stream import TokenStream
from experiments import training
from experiments.benchmarks.workloads import Workload
from fofe_wsd.paper.batches import TextBatches, frequent_words
from fofe_wsd.paper.settings import FofeSettings
from wsd_tag.arguments import Arguments
from wsd_tag.vocabulary import Vocabulary


def fofe_arguments(workload: Workload, size: str = "paper") -> Arguments:
    """The flagfile of that `size`, on the text that quickstart uses."""
    if workload.sample:
        return training.arguments_of("fofe", ["--flagfile=fofe_sample", "--noprojection"])
    text = training.arguments_of("fofe", ["--flagfile=fofe_quick"]).given["text"]
    argv = [f"--flagfile=fofe_{size}", f"--text={','.join(text)}"]
    return training.arguments_of("fofe", argv)


def text_batches(workload: Workload) -> TextBatches:
    settings, stream = (
        fofe_arguments(workload).settings(FofeSettings),
        TokenStream(Path(workload.stream)),
    )
    vocabulary = Vocabulary(frequent_words(stream, settings.vocabulary_size))
    return TextBatches(stream, vocabulary, len(vocabulary), settings, seed=0)
