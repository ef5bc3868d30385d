"""Short development runs that each undo one departure from a paper."""

from typing import NamedTuple


class Study(NamedTuple):
    base: tuple[str, ...]
    undone: dict[str, tuple[float, str]]  # by name: minutes on two cores, and flags after the base


# By the kind of model.
STUDIES = {
    "hcan": Study(
        ("--flagfile=hcan_quick", "--epochs=1", "--eval_steps=100000"),
        {
            "pooling": (1.2, "--pooling=sum"),
            "distance": (1.2, "--nodistance_bias"),
            "near": (1.2, "--nonear_words_attend"),
            "rank": (1.2, "--rank_bias=0 --prediction_rank_bias=0"),
            "word_level": (1.2, "--word_scale=1 --word_identity=0"),
            "center": (1.2, "--nocenter_vectors"),
            "init": (1.2, "--similarity_init=0.1 --output_init=0.1"),
            "unseen": (1.2, "--unseen_words=first_sense"),
            "dropout": (1.2, "--dropout=0.5 --input_dropout=0 --output_dropout=0"),
            "smoothing": (1.2, "--label_smoothing=0"),
            "lstm": (2, "--lstm_size=256"),
            "window": (2.5, "--context_words=30 --gloss_words=32"),
            "cap": (1.5, "--lemma_cap=0"),
            "rows": (1.5, "--norow_updates"),
            "rate": (1.2, "--learning_rate=0.001 --schedule=constant"),
            "row_rate": (1.2, "--row_learning_rate=0.001 --row_epsilon=1e-8"),
            "epochs": (2, "--epochs=2"),
        },
    ),
    "fofe": Study(
        ("--flagfile=fofe_quick", "--max_steps=600"),
        {
            "vocabulary": (1, "--vocabulary_size=100000"),
            "frozen": (1, "--nofreeze_embeddings"),
            "vectors": (1, "--nofreeze_embeddings --vectors=none"),
            "width": (1.5, "--nofreeze_embeddings --vectors=none --embedding_size=512"),
            "hidden": (2.5, "--hidden_sizes=4096,4096,4096 --max_steps=60"),
            "projection": (1, "--noprojection"),
            "window": (1, "--window=48"),
            "kept": (1, "--targets_kept=1"),
            "rate": (1, "--learning_rate=0.0003 --row_learning_rate=0.001 --warmup_steps=100"),
            "center": (1, "--nocenter"),
            "discriminant": (1, "--discriminant"),
        },
    ),
}
BASE = "base"


def result_name(model: str, departure: str) -> str:
    return f"departures/{model}_{departure}"
