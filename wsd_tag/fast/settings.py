"""The settings of the fast model."""

import dataclasses

from wsd_tag.settings import Settings, setting


@dataclasses.dataclass(frozen=True)
class FastSettings(Settings):
    vectors: str = setting(
        "prepared", "Word vectors: prepared, sample, a GloVe file or a spaCy folder.", path=True
    )
    embedding_size: int = setting(300, "Width of the word vectors.", at_least=1)
    components: int = setting(256, "Principal components of them that are kept.", at_least=1)
    vocabulary_size: int = setting(
        45_000, "Frequent words that keep a vector, beside SemCor's and WordNet's.", at_least=1
    )
    forgetting_factors: tuple[float, ...] = setting(
        (0.0, 0.55, 0.9), "α. Each value gives a left and a right code.", at_least=0, below=1
    )
    window: int = setting(16, "Tokens on each side that reach the codes.", at_least=1, at_most=1000)
    topic_sentences: int = setting(
        5, "Sentences on each side that reach the topic code.", at_least=0, at_most=1000
    )
    token_size: int = setting(512, "Width of each token's layer.", at_least=1, at_most=2**14)
    code_size: int = setting(
        0, "Narrows each code and the topic to this width; 0 doesn't.", at_least=0, at_most=2**14
    )
    hidden_size: int = setting(1024, "Width of the gated layer.", at_least=1, at_most=2**14)
    sense_size: int = setting(256, "Width of the sense vectors.", at_least=1, at_most=2**14)
    levels: float = setting(
        8.0, "The compact model rounds a row to its root mean square over this.", above=0
    )

    examples: bool = setting(True, "Also train on the inventory's example sentences.")
    rank_bias: float = setting(
        0.5, "In training, lowers a sense's score by this times the log of its rank.", at_least=0
    )
    dropout: float = setting(0.1, "Drop rate before and after the gate.", at_least=0, below=1)
    rows_per_step: int = setting(96, "Rows of text, over all replicas.", at_least=1, at_most=2**16)
