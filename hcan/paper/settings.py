"""The settings of CAN, HCAN and their ablations.

The defaults are the paper's. Each field from `pooling` on can depart from it.
"""

import dataclasses

from wsd_tag.errors import WsdError
from wsd_tag.settings import Settings, setting

ABLATIONS = (
    "none",
    "no_attention",
    "no_word_attention",
    "no_sentence_attention",
    "no_context2gloss",
    "no_gloss2context",
)


@dataclasses.dataclass(frozen=True)
class HcanSettings(Settings):
    model: str = setting(
        "hcan",
        "Which levels to use. bilstm is the baseline that reads no gloss.",
        choices=("hcan", "can_w", "can_s", "bilstm"),
        fixed=True,
    )
    ablation: str = setting("none", "A row of Table 4.", choices=ABLATIONS, fixed=True)
    vectors: str = setting(
        "prepared",
        "Word vectors: prepared, sample, a GloVe file or a spaCy folder.",
        path=True,
        fixed=True,
    )
    embedding_size: int = setting(300, "Width of the word vectors.", at_least=1, fixed=True)
    vocabulary_size: int = setting(
        100_000, "Frequent words kept, beside those of the corpus and the inventory.", at_least=0
    )
    lstm_size: int = setting(256, "Units in each direction.", at_least=1, at_most=8192, fixed=True)
    dropout: float = setting(0.5, "Drop rate on the LSTM's outputs.", at_least=0, below=1)
    batch_size: int = setting(
        32, "Instances in a step, over all replicas.", at_least=1, at_most=2**16
    )
    context_words: int = setting(
        30, "Tokens on each side of the target.", at_least=1, at_most=200, fixed=True
    )
    gloss_words: int = setting(32, "Tokens kept of a definition.", at_least=1, at_most=200)

    pooling: str = setting("sum", "In equations 5 and 8.", choices=("sum", "mean"), fixed=True)
    distance_bias: bool = setting(
        False,
        "Add a learned bias by distance from the target to the similarity matrix.",
        fixed=True,
    )
    rank_bias: float = setting(
        0.0, "Lowers a sense's score by this times the logarithm of its rank.", at_least=0
    )
    prediction_rank_bias: float = setting(0.0, "Adds to --rank_bias outside training.", at_least=0)
    rare_word_bias: float = setting(
        0.0,
        "Adds further to it for a word without training instances. Each 20 of them divide it by e.",
        at_least=0,
    )
    word_scale: float = setting(
        1.0, "Multiplies the word-level score of equation 10.", above=0, fixed=True
    )
    word_identity: float = setting(
        0.0, "The word level's U starts with this added to its diagonal."
    )
    label_smoothing: float = setting(
        0.0, "Weight of a further loss that takes every candidate as right.", at_least=0, below=1
    )
    similarity_init: float = setting(0.1, "U starts uniform within ± this.", at_least=0)
    output_init: float = setting(0.1, "Each word's W, b and λ start within ± this.", at_least=0)
    input_dropout: float = setting(0.0, "Drop rate on the word vectors.", at_least=0, below=1)
    center_vectors: bool = setting(
        False, "Subtract the training text's mean word vector.", fixed=True
    )
    output_dropout: float = setting(0.0, "Drop rate on ĉ.", at_least=0, below=1)
    near_words_attend: bool = setting(
        False, "Weigh the context words in equation 8 by the distance bias.", fixed=True
    )
    unseen_words: str = setting(
        "first_sense",
        "How to answer a word without training data.",
        choices=("first_sense", "gloss"),
    )
    instances_per_lemma: int = setting(
        1, "Instances of one word that share their glosses in a step.", at_least=1
    )
    sense_buckets: bool = setting(False, "Batch together words with a like number of senses.")
    lemma_cap: int = setting(0, "Most instances of one word in an epoch; 0 for all.", at_least=0)
    scale_to_corpus: bool = setting(
        False,
        "Let --epochs, --lemma_cap and --rare_word_bias follow the corpus's size. Any of them that "
        "is given after this flag keeps its value.",
        in_older_runs={True: False},
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.instances_per_lemma > self.batch_size:
            raise WsdError(f"--instances_per_lemma: must be at most --batch_size={self.batch_size}")
        if self.ablation != "none" and not self.reads_glosses:
            raise WsdError(f"--ablation={self.ablation}: --model={self.model} has no attention")
        level = self.ablation.removeprefix("no_").removesuffix("_attention")
        if level in ("word", "sentence") and level not in self.levels:
            raise WsdError(f"--ablation={self.ablation}: --model={self.model} has no such level")

    @property
    def levels(self) -> tuple[str, ...]:
        """What the model encodes: "word" vectors, "sentence" states from the LSTM, or both."""
        one_level = {"can_w": ("word",), "can_s": ("sentence",), "bilstm": ("sentence",)}
        return one_level.get(self.model, ("word", "sentence"))

    @property
    def reads_glosses(self) -> bool:
        return self.model != "bilstm"

    @property
    def attended_levels(self) -> tuple[str, ...]:
        """Those that get a co-attention layer."""
        return self.levels if self.reads_glosses else ()

    @property
    def relatives_each_way(self) -> int:
        """How many hypernyms of a sense, and how many hyponyms, have their glosses in a batch."""
        return 0

    @property
    def is_hierarchical(self) -> bool:
        return len(self.levels) > 1
