"""Shows what a trained model sees. Both views go to the run folder's TensorBoard.

python -m experiments.visualize --model_dir=runs/hcan --corpus=ALL --instance=ID --output=a.html
python -m experiments.visualize --model_dir=runs/fofe --corpus=semcor --lemma=bank

For HCAN it shades an instance's context and glosses by co-attention. For FOFE it puts a word's
context embeddings in the projector, labelled by sense.
"""

import dataclasses
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from common.corpora.records import Sentence
from common.errors import WsdError
from common.files import staged
from common.lexicon.vocabulary import encode
from common.resources import load
from common.settings import Settings, setting
from common.startup import load_tensorflow
from common.training.settings import FolderSettings
from experiments import cli, shading

if TYPE_CHECKING:
    from common.training.folder import RunFolder

log = logging.getLogger("experiments.visualize")
_MOST_POINTS = 5000


@dataclasses.dataclass(frozen=True)
class ViewSettings(Settings):
    corpus: str = setting("", "An XML file or folder, or a name such as ALL or semcor.")
    instance: str = setting("", "HCAN: the id of the instance to show.")
    output: str = setting("", "HCAN: also write a standalone page, named *.html.")
    lemma: str = setting("", f"FOFE: the word whose first {_MOST_POINTS} instances to show.")


def show_attention(folder: RunFolder, sentences: list[Sentence], id: str, output: str) -> None:
    import tensorflow as tf

    from hcan.explanation import explain
    from hcan.system import HcanSystem

    found = [(s, target) for s in sentences for target in s.targets if target.id == id]
    if not found:
        raise WsdError(f"--instance={id}: the corpus has no such id")
    explanation = explain(HcanSystem.load(folder), *found[0])
    if output:
        with staged(Path(output).expanduser()) as draft:
            draft.write_text(shading.page(explanation), encoding="utf-8")
    writer = tf.summary.create_file_writer(folder.file("tensorboard"))
    with writer.as_default(0):
        tf.summary.image(f"attention/{id}", shading.picture(explanation)[None])
    writer.close()


def show_embeddings(folder: RunFolder, sentences: list[Sentence], lemma: str) -> None:
    from google.protobuf import text_format
    from tensorboard.plugins.projector import ProjectorConfig

    from fofe_wsd.system import FofeSystem

    system, lemma = FofeSystem.load(folder), "_".join(lemma.lower().split())
    own = [s._replace(targets=(t,)) for s in sentences for t in s.targets if t.lemma == lemma]
    own = [s for s in own if system.inventory.senses(lemma, s.targets[0].pos)][:_MOST_POINTS]
    if not own:
        raise WsdError(f"--lemma={lemma}: not both in the corpus and in the inventory")
    instances = encode(own, system.embedder.vocabulary, system.inventory)
    embeddings = system.embedder.embed(instances, np.arange(len(own)))
    embeddings = system.classifiers.metric.unit_vectors(embeddings, instances.word)
    labels = ["sense\tcontext"]
    for sentence, target in zip(own, instances.targets, strict=True):
        context = sentence.words[max(0, target.position - 8) : target.position + 9]
        labels.append(f"{' '.join(target.senses[:1]) or 'unlabelled'}\t{' '.join(context)}")

    config = ProjectorConfig()
    config.embeddings.add(tensor_name=lemma, tensor_path="points.tsv", metadata_path="labels.tsv")
    for name, lines in (
        ("points.tsv", ["\t".join(f"{x:.4g}" for x in row) for row in embeddings]),
        ("labels.tsv", labels),
        ("projector_config.pbtxt", [text_format.MessageToString(config)]),
    ):
        folder.write(f"tensorboard/{name}", "".join(f"{line}\n" for line in lines).encode())


def main(argv: Sequence[str]) -> None:
    arguments = cli.parse(argv, __doc__, FolderSettings, ViewSettings)
    path, output = arguments.required("model_dir"), arguments.settings(ViewSettings).output
    if output and not output.lower().endswith((".html", ".htm")):
        raise WsdError(f"--output={output}: must end in .html")
    sentences = load.corpus(arguments.required("corpus")).value
    load_tensorflow()
    from common.training.folder import RunFolder

    folder = RunFolder(path)
    if folder.manifest()["model"] == "hcan":
        show_attention(folder, sentences, arguments.required("instance"), output)
    else:
        show_embeddings(folder, sentences, arguments.required("lemma"))
    log.info("See it with: tensorboard --logdir %s", folder.file("tensorboard"))


if __name__ == "__main__":
    cli.run(main)
