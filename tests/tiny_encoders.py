"""A tiny random BERT and RoBERTa in Hugging Face's format.

Run as a script, it stores what `transformers` computes with them. That library needs an older
`tokenizers` than we do, so give it an environment of its own:

    uv run --no-project --isolated --with transformers --with torch tests/tiny_encoders.py
"""

import json
import string
import tempfile
from pathlib import Path

import numpy as np

KINDS = ("bert", "roberta")
WIDTH, INNER_WIDTH, HEADS, LAYERS, POSITIONS = 12, 20, 3, 2, 70
TEXTS = ["The bank lent money.", "A band", "They play by the café."]
TRANSFORMERS_OUTPUTS = Path(__file__).with_name("tiny_encoders.npz")
# Each of these is one piece, and other words are spelled out. The sample corpus uses them most.
_WORDS = (
    "the and was for with his her they she that from bank band bass plant play played run ran "
    "river money music water light line fish new old long high had has were"
)


def _word_piece_tokenizer():
    """BERT's kind. It asks for truncation and padding, as sentence encoders' files do."""
    characters = string.ascii_lowercase + string.digits + string.punctuation
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *characters, *_WORDS.split()]
    pieces += [f"##{letter}" for letter in string.ascii_lowercase]
    return {
        "truncation": {"max_length": 4, "strategy": "LongestFirst", "stride": 0},
        "padding": {
            "strategy": {"Fixed": 40},
            "direction": "Right",
            "pad_id": 0,
            "pad_type_id": 0,
            "pad_token": "[PAD]",
        },
        "normalizer": {
            "type": "BertNormalizer",
            "clean_text": True,
            "handle_chinese_chars": True,
            "strip_accents": None,
            "lowercase": True,
        },
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 2], "sep": ["[SEP]", 3]},
        "model": {
            "type": "WordPiece",
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
            "vocab": {piece: number for number, piece in enumerate(pieces)},
        },
    }


def _byte_pair_tokenizer():
    """RoBERTa's kind, in which a printable character stands for each byte, and Ġ for a space."""
    alphabet = map(chr, [*range(33, 127), *range(161, 173), *range(174, 324)])
    words = [f"Ġ{word}" for word in _WORDS.split()]
    merges = dict.fromkeys((word[:end], word[end]) for word in words for end in range(1, len(word)))
    pieces = ["<s>", "<pad>", "</s>", *alphabet, *map("".join, merges)]
    byte_level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True}
    special = {"single_word": False, "lstrip": False, "rstrip": False, "normalized": False}
    return {
        "added_tokens": [
            {"id": number, "content": piece, "special": True, **special}
            for number, piece in enumerate(pieces[:3])
        ],
        "pre_tokenizer": byte_level,
        "decoder": byte_level,
        "post_processor": byte_level
        | {"type": "RobertaProcessing", "cls": ["<s>", 0], "sep": ["</s>", 2]},
        "model": {
            "type": "BPE",
            "vocab": {piece: number for number, piece in enumerate(pieces)},
            "merges": list(merges),
        },
    }


def _weights(pieces):
    """Every value fits in 16 bits, in which the package keeps an encoder."""
    parts = {"embeddings.LayerNorm": (WIDTH,), "pooler.dense": (WIDTH, WIDTH)}
    for number in range(LAYERS):
        layer = f"encoder.layer.{number}"
        for name in ("self.query", "self.key", "self.value", "output.dense"):
            parts[f"{layer}.attention.{name}"] = (WIDTH, WIDTH)
        parts[f"{layer}.attention.output.LayerNorm"] = (WIDTH,)
        parts[f"{layer}.intermediate.dense"] = (INNER_WIDTH, WIDTH)
        parts[f"{layer}.output.dense"] = (WIDTH, INNER_WIDTH)
        parts[f"{layer}.output.LayerNorm"] = (WIDTH,)
    shapes = {f"{name}.weight": shape for name, shape in parts.items()}
    shapes |= {f"{name}.bias": shape[:1] for name, shape in parts.items()}
    for name, count in (("word", pieces), ("position", POSITIONS), ("token_type", 2)):
        shapes[f"embeddings.{name}_embeddings.weight"] = (count, WIDTH)

    random = np.random.RandomState(0)  # NumPy promises that this generator's numbers never change
    weights = {}
    for name, shape in shapes.items():
        mean = 1 if name.endswith("LayerNorm.weight") else 0
        weights[name] = random.normal(mean, 0.3, shape).astype(np.float16).astype(np.float32)
    return weights


def write_encoder(folder, kind):
    from safetensors.numpy import save_file

    tokenizer = _word_piece_tokenizer() if kind == "bert" else _byte_pair_tokenizer()
    pieces = len(tokenizer["model"]["vocab"])
    config = {
        "model_type": kind,
        "vocab_size": pieces,
        "hidden_size": WIDTH,
        "intermediate_size": INNER_WIDTH,
        "num_hidden_layers": LAYERS,
        "num_attention_heads": HEADS,
        "max_position_embeddings": POSITIONS,
        "layer_norm_eps": 0.01,  # large enough to show in the outputs
        "hidden_dropout_prob": 0.0,
    }
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "tokenizer.json").write_text(json.dumps({"version": "1.0", **tokenizer}))
    weights = {f"{kind}.{name}": array for name, array in _weights(pieces).items()}
    save_file(weights, folder / "model.safetensors")
    return folder


def store_transformers_outputs():
    """The piece ids of each text, and the top layer's states when it is read alone."""
    import transformers

    outputs = {}
    for kind in KINDS:
        with tempfile.TemporaryDirectory() as scratch:
            folder = write_encoder(Path(scratch), kind)
            model = transformers.AutoModel.from_pretrained(folder).eval()
            file = str(folder / "tokenizer.json")
            tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_file=file)
            for number, text in enumerate(TEXTS):
                ids = tokenizer(text, return_tensors="pt").input_ids
                states = model(ids).last_hidden_state.detach()
                outputs[f"{kind}.{number}.ids"] = ids[0].numpy()
                outputs[f"{kind}.{number}.states"] = states[0].numpy()
    np.savez_compressed(TRANSFORMERS_OUTPUTS, allow_pickle=False, **outputs)


if __name__ == "__main__":
    store_transformers_outputs()
