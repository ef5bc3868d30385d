"""The settings of the pseudo language model and its classifiers. The defaults are the paper's."""

import dataclasses

from wsd_tag.errors import WsdError
from wsd_tag.settings import Settings, setting


@dataclasses.dataclass(frozen=True)
class FofeSettings(Settings):
    text: tuple[str, ...] = setting(
        ("tfds:lm1b",),
        "Unlabelled text: files, folders, globs, nltk:NAME, tfds:NAME, train (the training "
        "corpus's sentences) and examples (the inventory's).",
        path=True,
    )
    encoding: str = setting("utf-8", "Of the files in --text, such as cp1252 or utf-16.")
    max_tokens: int = setting(0, "Use only this much of the text; 0 for all.", at_least=0)
    vocabulary_size: int = setting(100_000, "The most frequent words to predict.", at_least=2)
    embedding_size: int = setting(
        512, "Width of the word embeddings.", at_least=1, at_most=2**16, fixed=True
    )
    encoder: str = setting(
        "fofe",
        "lstm is the paper's baseline, whose units are the first of --hidden_sizes.",
        choices=("fofe", "lstm"),
        fixed=True,
    )
    order: int = setting(
        3, "Consecutive codes taken on each side.", at_least=1, at_most=16, fixed=True
    )
    forgetting_factors: tuple[float, ...] = setting(
        (0.7,), "α. Each value gives its own codes.", at_least=0, at_most=1, fixed=True
    )
    hidden_sizes: tuple[int, ...] = setting(
        (4096,) * 3, "The ReLU layers.", at_least=1, at_most=2**16, fixed=True
    )

    window: int = setting(
        48,
        "Tokens on each side that reach the codes; 0.7⁴⁸ is lost in float32.",
        at_least=1,
        at_most=1000,
    )
    batch_size: int = setting(
        2048, "Targets in a step, over all replicas.", at_least=1, at_most=2**20
    )
    negatives: int = setting(
        1024, "Words that a step's sampled softmax draws.", at_least=1, at_most=2**16
    )

    vectors: str = setting(
        "none",
        "Start the embeddings from word vectors: none, prepared, sample, a GloVe file or a spaCy "
        "folder.",
        path=True,
        fixed=True,
    )
    freeze_embeddings: bool = setting(False, "Keep the input embeddings as they start.", fixed=True)
    projection: bool = setting(
        False,
        "End with a linear layer as wide as the embeddings, which is then the held-out layer.",
        fixed=True,
    )
    targets_kept: float = setting(
        1.0, "Share of the tokens to predict; frequent words are skipped.", at_least=0.1, at_most=1
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.freeze_embeddings and self.vectors == "none":
            raise WsdError("--freeze_embeddings: needs --vectors")
        if self.order > self.window:
            raise WsdError(f"--order: must be at most --window={self.window}")

    @property
    def context_size(self) -> int:
        """Width of the held-out layer."""
        return self.embedding_size if self.projection else self.hidden_sizes[-1]


@dataclasses.dataclass(frozen=True)
class ClassifierSettings(Settings):
    classifier: str = setting(
        "knn",
        "One for each polyseme; linear is scikit-learn's logistic regression.",
        choices=("knn", "centroid", "linear"),
    )
    k: int = setting(8, "Neighbours that vote.", at_least=1)
    center: bool = setting(False, "Subtract the mean context embedding before taking cosines.")
    discriminant: bool = setting(
        False, "Take cosines from each word's own mean, along the axes that best part senses."
    )
