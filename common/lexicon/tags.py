"""The twelve universal parts of speech of Petrov, Das and McDonald, as in the evaluation sets."""

# SemCor has the Penn Treebank's tags, which these stand for.
_PENN_TAGS = {
    "NOUN": "NN NNS NNP NNPS NP NPS",
    "VERB": "VB VBD VBG VBN VBP VBZ MD",
    "ADJ": "JJ JJR JJS",
    "ADV": "RB RBR RBS WRB",
    "PRON": "PRP PRP$ PP PR WP WP$",
    "DET": "DT PDT WDT EX",
    "ADP": "IN",
    "NUM": "CD",
    "CONJ": "CC",
    "PRT": "POS RP TO",
    ".": "",
    "X": "",
}
_UNIVERSAL = {tag: name for name, tags in _PENN_TAGS.items() for tag in (name, *tags.split())}
UNIVERSAL_TAGS = tuple(_PENN_TAGS)


def universal_tag(tag: str) -> str:
    return _UNIVERSAL.get(tag, "X") if tag[:1].isalpha() else "."
