"""The settings of the model over a pretrained transformer."""

import dataclasses

from wsd_tag.errors import WsdError
from wsd_tag.settings import Settings, setting


@dataclasses.dataclass(frozen=True)
class AccurateSettings(Settings):
    model: str = setting("accurate", "Selects these flags.", choices=("accurate",))
    encoder: str = setting(
        "FacebookAI/roberta-base",
        "A BERT or RoBERTa: its name on Hugging Face, or a folder.",
        path=True,
        fixed=True,
    )
    layers: int = setting(
        11, "How many of its layers to use, from the bottom.", at_least=1, fixed=True
    )
    tuned_layers: int = setting(
        2, "The top ones train; the others' output is cached.", at_least=0, fixed=True
    )
    tapped_layer: int = setting(
        6, "A frozen layer that the head also reads.", at_least=0, fixed=True
    )
    row_length: int = setting(128, "Pieces in a row of passages.", at_least=8, at_most=512)
    neighbours: bool = setting(True, "Read as many consecutive sentences together as fit a row.")
    gloss_encoder: str = setting(
        "sentence-transformers/all-MiniLM-L12-v2",
        "The same, for gloss vectors.",
        path=True,
        fixed=True,
    )
    examples: bool = setting(True, "Also train on the inventory's example sentences.")

    hidden_size: int = setting(
        1024, "Width of the head's layer.", at_least=1, at_most=2**14, fixed=True
    )
    sense_size: int = setting(
        512, "Width of the sense vectors.", at_least=1, at_most=2**14, fixed=True
    )
    dropout: float = setting(
        0.1, "Drop rate in the tuned layers and the head.", at_least=0, below=1
    )
    rows_per_step: int = setting(16, "Over all replicas.", at_least=1, at_most=4096)
    encoder_rate: float = setting(0.2, "The tuned layers' share of --learning_rate.", above=0)
    rank_bias: float = setting(
        0.5,
        "In training, lowers a corpus sense's score by this times the logarithm of its rank.",
        at_least=0,
    )
    rare_weight: float = setting(
        0.0, "An instance weighs its sense's frequency to minus this power.", at_least=0, at_most=1
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.tapped_layer > self.frozen_layers:
            raise WsdError("--tapped_layer: must be at most --layers less --tuned_layers")

    @property
    def frozen_layers(self) -> int:
        return self.layers - self.tuned_layers
