"""Shows what a trained model sees. Both views go to the run folder's TensorBoard.

python -m experiments.visualize --model_dir=runs/hcan --corpus=ALL --instance=ID --output=a.html
python -m experiments.visualize --model_dir=runs/fofe --corpus=semcor --lemma=bank

For HCAN it shades an instance's context and glosses by co-attention. For FOFE it puts a word's
context embeddings in the projector, labelled by sense.
"""

import dataclasses
import logging
from collections.abc import Sequence

from common.resources import load
from common.startup import load_tensorflow
from common.training.folder import RunFolder
from experiments import cli, outputs, shading
from hcan.paper.kind import HcanKind
from wsd_tag import kinds
from wsd_tag.errors import WsdError
from wsd_tag.folder import FolderSettings, file_errors
from wsd_tag.records import Sentence
from wsd_tag.settings import Settings, setting

log = logging.getLogger("experiments.visualize")
_MOST_POINTS = 5000
_CONFIG = "tensorboard/projector_config.pbtxt"
_POINTS, _LABELS = "tensorboard/points.tsv", "tensorboard/labels.tsv"


@dataclasses.dataclass(frozen=True)
class ViewSettings(Settings):
    corpus: str = setting("", "A file or folder, or a name such as ALL or semcor.")
    instance: str = setting("", "HCAN: the id of the instance to show.")
    output: str = setting("", "HCAN: also write a standalone page, named *.html, or -.")
    lemma: str = setting("", f"FOFE: the word whose first {_MOST_POINTS} instances to show.")


def show_attention(
    folder: RunFolder, sentences: list[Sentence], id: str, output: outputs.Output | None
) -> None:
    import tensorflow as tf

    from hcan.paper.explanation import explain
    from hcan.paper.system import HcanSystem

    found = [(s, target) for s in sentences for target in s.targets if target.id == id]
    if not found:
        raise WsdError(f"--instance={id}: the corpus has no such id")
    explanation = explain(HcanSystem.load(folder), *found[0])
    if output:
        output.write(shading.page(explanation).encode())
    with file_errors(folder.file("tensorboard")):
        writer = tf.summary.create_file_writer(folder.file("tensorboard"))
        with writer.as_default(0):
            tf.summary.image(f"attention/{id}", shading.picture(explanation)[None])
        writer.close()


def show_embeddings(folder: RunFolder, sentences: list[Sentence], lemma: str) -> None:
    from google.protobuf import text_format
    from tensorboard.plugins.projector import ProjectorConfig

    from fofe_wsd.paper.projector import lemma_points
    from fofe_wsd.paper.system import FofeSystem

    points = lemma_points(FofeSystem.load(folder), sentences, lemma, _MOST_POINTS)
    labels = ["sense\tcontext", *map("\t".join, zip(points.senses, points.contexts, strict=True))]
    config = ProjectorConfig()
    config.embeddings.add(
        tensor_name=points.lemma, tensor_path="points.tsv", metadata_path="labels.tsv"
    )
    for name, lines in (
        (_CONFIG, [text_format.MessageToString(config)]),
        (_POINTS, ["\t".join(f"{x:.4g}" for x in vector) for vector in points.vectors]),
        (_LABELS, labels),
    ):
        folder.write(name, "".join(f"{line}\n" for line in lines).encode())


def main(argv: Sequence[str]) -> None:
    arguments = cli.parse(argv, __doc__, FolderSettings, ViewSettings, outputs.OverwriteSettings)
    path, corpus = map(arguments.required, ("model_dir", "corpus"))
    folder, name = RunFolder(path), arguments.settings(ViewSettings).output
    if not folder.is_local:
        load_tensorflow()
    is_hcan = isinstance(kinds.declared(folder.manifest()["model"]), HcanKind)
    subject = arguments.required("instance" if is_hcan else "lemma")
    folder.require_writable("tensorboard")
    output = None
    if name:
        if not is_hcan:
            raise WsdError("--output: only an HCAN run has a page to write")
        overwrite = arguments.settings(outputs.OverwriteSettings).overwrite
        inputs = outputs.corpus_inputs(corpus) + outputs.run_inputs(path) + outputs.flagfiles(argv)
        output = outputs.Output(name, "a page of this command", shading.is_page, overwrite, inputs)
        if not (output.is_stream or name.lower().endswith((".html", ".htm"))):
            raise WsdError(f"--output={name}: must end in .html")
    if not is_hcan and not arguments.settings(outputs.OverwriteSettings).overwrite:
        _require_own_projector(folder)
    sentences = load.corpus(corpus).value
    load_tensorflow()
    if is_hcan:
        show_attention(folder, sentences, subject, output)
    else:
        show_embeddings(folder, sentences, subject)
    log.info("See it with: tensorboard --logdir %s", folder.file("tensorboard"))


def _require_own_projector(folder: RunFolder) -> None:
    """The projector's three files are ours if its configuration names the other two."""
    if folder.has(_CONFIG) and b'tensor_path: "points.tsv"' in folder.read(_CONFIG):
        return
    if found := [*filter(folder.has, (_CONFIG, _POINTS, _LABELS))]:
        raise WsdError(
            f"{folder.file(found[0])}: not written by this command; move it, or add --overwrite"
        )


if __name__ == "__main__":
    cli.run(main)
