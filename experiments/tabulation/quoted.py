"""Figures quoted from papers. None of them was measured here."""

from typing import NamedTuple


class Printed(NamedTuple):
    """A system's line in a paper's table."""

    label: str
    result: str | None  # the name of our result for it, if we have that system
    figures: tuple[float | None, ...]  # by column; none if the paper lacks that system


# The HCAN paper's Table 2: nouns, verbs, adjectives, adverbs.
COUNTS = {
    "senseval2": (1066, 517, 445, 254),
    "senseval3": (900, 588, 350, 12),
    "semeval2007": (159, 296, 0, 0),
    "semeval2013": (1644, 0, 0, 0),
    "semeval2015": (531, 251, 160, 80),
    "semcor": (87002, 88334, 31753, 18947),
}

# Its Tables 3 and 4. Their "All" is Test4.
HCAN_COLUMNS = (
    "SE2",
    "SE3",
    "SE13",
    "SE15",
    "Test4 Noun",
    "Test4 Verb",
    "Test4 Adj",
    "Test4 Adv",
    "Test4",
)
HCAN = (72.8, 70.3, 68.5, 72.8, 72.7, 58.2, 77.4, 84.1, 71.1)
SYSTEMS: tuple[Printed, ...] = (
    Printed("First sense", "first_sense", ()),
    Printed("MFS", "mfs", (65.6, 66.0, 63.8, 67.1, 67.7, 49.8, 73.1, 80.5, 65.5)),
    Printed("Lesk ext+emb", "lesk", (63.0, 63.7, 66.2, 64.6, 70.0, 51.1, 51.7, 80.6, 64.2)),
    Printed(
        "Babelfy, on WordNet's graph",
        "babelfy_wordnet",
        (67.0, 63.5, 66.4, 70.3, 68.9, 50.7, 73.2, 79.8, 66.4),
    ),
    Printed("IMS", "ims", (70.9, 69.3, 65.3, 69.5, 70.5, 55.8, 75.6, 82.9, 68.9)),
    Printed("IMS+emb", "ims_emb", (72.2, 70.4, 65.9, 71.5, 71.9, 56.6, 75.9, 84.7, 70.1)),
    Printed("Bi-LSTM", "bilstm", (71.1, 68.4, 64.8, 68.3, 69.5, 55.9, 76.2, 82.4, 68.4)),
    Printed(
        "Bi-LSTM+att+LEX", "bilstm_att_lex", (72.0, 69.4, 66.4, 72.4, 71.6, 57.1, 75.6, 83.2, 69.9)
    ),
    Printed(
        "Bi-LSTM+att+LEX+POS",
        "bilstm_att_lex_pos",
        (72.0, 69.1, 66.9, 71.5, 71.5, 57.5, 75.0, 83.8, 69.9),
    ),
    Printed("GAS linear", "gas_linear", (72.0, 70.0, 66.7, 71.6, 71.7, 57.4, 76.5, 83.5, 70.1)),
    Printed(
        "GAS concatenation",
        "gas_concatenation",
        (72.1, 70.2, 67.0, 71.8, 72.1, 57.2, 76.0, 84.4, 70.3),
    ),
    Printed(
        "GAS ext linear", "gas_ext_linear", (72.4, 70.1, 67.1, 72.1, 71.9, 58.1, 76.4, 84.7, 70.4)
    ),
    Printed(
        "GAS ext concatenation",
        "gas_ext_concatenation",
        (72.2, 70.5, 67.2, 72.6, 72.2, 57.7, 76.6, 85.0, 70.6),
    ),
    Printed("CAN^w", "can_w", (72.3, 69.8, 65.5, 71.1, 71.1, 57.3, 76.5, 84.7, 69.8)),
    Printed("CAN^s", "can_s", (72.2, 70.2, 69.1, 72.2, 73.5, 56.5, 76.6, 80.3, 70.9)),
    Printed("HCAN", "hcan", HCAN),
    Printed("HCAN as printed", "hcan_as_printed", HCAN),
)
ABLATIONS: tuple[Printed, ...] = (
    Printed("Full model", "hcan", HCAN),
    Printed(
        "No attention", "hcan_no_attention", (70.2, 68.1, 67.6, 68.9, 71.2, 54.3, 74.3, 82.1, 68.8)
    ),
    Printed(
        "No word level",
        "hcan_no_word_attention",
        (71.5, 70.4, 68.2, 71.7, 72.7, 57.1, 75.3, 81.8, 70.5),
    ),
    Printed(
        "No sentence level",
        "hcan_no_sentence_attention",
        (70.0, 69.5, 66.8, 70.3, 71.3, 55.2, 74.4, 83.0, 69.1),
    ),
    Printed(
        "No context2gloss",
        "hcan_no_context2gloss",
        (70.7, 69.7, 68.2, 71.0, 72.2, 55.2, 75.5, 82.7, 69.9),
    ),
    Printed(
        "No gloss2context",
        "hcan_no_gloss2context",
        (72.3, 70.3, 68.2, 71.9, 73.2, 56.4, 75.4, 83.8, 70.7),
    ),
)

# The FOFE paper's Table 1.
FOFE_COLUMNS = ("SE2", "SE13")
FOFE = (69.3, 65.0)
LANGUAGE_MODELS: tuple[Printed, ...] = (
    Printed("IMS", "ims", (62.5, None)),
    Printed("IMS+emb", "ims_emb", (63.4, None)),
    Printed("LSTM, 100B words (Yuan et al.)", None, (73.6, 67.0)),
    Printed("LSTM, 2B words (Le et al.)", None, (70.0, 66.6)),
    Printed("LSTM, from scratch", "lstm_scratch", (66.1, 63.3)),
    Printed("FOFE + kNN, from scratch", "fofe_scratch", FOFE),
    Printed("FOFE + kNN, pretrained vectors", "fofe_knn", FOFE),
    Printed("FOFE + centroid, pretrained vectors", "fofe_centroid", ()),
    Printed("FOFE + kNN, untrained network", "fofe_untrained", ()),
)

# F1 on ALL of later systems, each from its own paper.
LATER = {"ConSeC": 82.0, "ESCHER": 80.7, "BEM": 79.0, "EWISER": 78.3, "LMMS": 75.4}
