"""The settings for training the front end."""

import dataclasses

from wsd_tag.settings import Settings, setting


@dataclasses.dataclass(frozen=True)
class FrontEndSettings(Settings):
    vectors: str = setting(
        "prepared", "Word vectors: prepared, sample, a GloVe file or a spaCy folder.", path=True
    )
    embedding_size: int = setting(300, "Width of the word vectors.", at_least=1)
    components: int = setting(96, "Principal components of them that are kept.", at_least=1)
    vocabulary_size: int = setting(30_000, "Frequent words that keep a vector.", at_least=1)
    frequent_words: int = setting(1500, "Words that also learn one of their own.", at_least=0)
    token_size: int = setting(96, "Width of a token's layer.", at_least=1, at_most=4096)
    window_size: int = setting(256, "Width of a window's layer.", at_least=1, at_most=4096)
    dropout: float = setting(0.2, "Drop rate on both.", at_least=0, below=1)
    sentences_per_step: int = setting(48, "Over all replicas.", at_least=1)
    modern: bool = setting(
        False, "Read letter case and split phrasal verbs, and learn from partly labelled documents."
    )
    repeats: int = setting(1, "How often an epoch shows each fully labelled document.", at_least=1)
    lower_case: float = setting(
        0.0, "The share of training sentences that lose their capitals.", at_least=0, at_most=1
    )
    text: tuple[str, ...] = setting(
        ("none",), "Text for --parser to label, named as for experiments.label; or none."
    )
    text_tokens: int = setting(600_000, "Roughly, the most to take from each.", at_least=1)
    parser: str = setting("en_core_web_lg", "A spaCy pipeline's name or folder.", path=True)
    states: str = setting(
        "", "A balanced model's run folder. The front end then reads its states.", path=True
    )
    eagerness: float = setting(0.0, "Added to the log odds of tagging a word, outside training.")
    multiword_bias: float = setting(0.0, "Likewise, for taking several tokens as one entry.")
    particle_bias: float = setting(0.0, "Likewise, for taking a verb with a distant particle.")
    style: float = setting(
        0.0, "Outside training, 0 finds words as SemCor does, and 1 as --parser does.", at_least=0
    )
