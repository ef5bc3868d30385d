"""The sense-annotated corpora as TensorFlow Datasets. Importing this module registers them.

    import common.corpora.tfds_builders
    tfds.load("wsd_semcor", split="train")

They read what `experiments.prepare_data` has prepared. An example is one `Sentence`.
"""

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

import numpy as np
import tensorflow_datasets as tfds

from common.formats.labels import require_labels
from common.resources import catalog, load
from wsd_tag.records import Target


class _CorpusBuilder(tfds.core.GeneratorBasedBuilder, skip_registration=True):  # type: ignore[call-arg]
    VERSION = tfds.core.Version("1.0.0")
    RESOURCE: ClassVar[str]
    SPLITS: ClassVar[Mapping[str, str]]  # split -> corpus name

    def _info(self) -> tfds.core.DatasetInfo:
        text, sequence = tfds.features.Text, tfds.features.Sequence
        target = {"id": text(), "position": np.int32, "lemma": text(), "pos": text()}
        features = {
            "document": text(),
            "words": sequence(text()),
            "tags": sequence(text()),
            "targets": sequence({**target, "senses": sequence(text())}),
        }
        return tfds.core.DatasetInfo(
            builder=self,
            description=self.__doc__,
            features=tfds.features.FeaturesDict(features),
            citation=catalog.CITATIONS[self.RESOURCE],
            disable_shuffling=True,
        )

    def _split_generators(self, dl_manager: tfds.download.DownloadManager) -> dict[str, Any]:
        return {split: self._generate_examples(name) for split, name in self.SPLITS.items()}

    def _generate_examples(self, name: str) -> Iterator[tuple[int, dict[str, Any]]]:
        sentences = load.corpus(name).value
        require_labels(sentences, name)
        for number, sentence in enumerate(sentences):
            targets = {f: [getattr(t, f) for t in sentence.targets] for f in Target._fields}
            yield number, {**sentence._asdict(), "targets": targets}


class WsdSemcor(_CorpusBuilder):
    """SemCor 3.0, with WordNet 3.0 sense keys."""

    RESOURCE = "semcor"
    SPLITS: ClassVar = {"train": "semcor"}


class WsdEvaluation(_CorpusBuilder):
    """The five all-words evaluation sets, a split each."""

    RESOURCE = "evaluation"
    SPLITS: ClassVar = {name: name for name in load.EVALUATION_SETS if name != "ALL"}


class WsdLexicalSample(_CorpusBuilder):
    """The lexical samples hard, interest, line and serve, a split each."""

    RESOURCE = "senseval"
    SPLITS: ClassVar = {name: name for name in load.LEXICAL_SAMPLES}
