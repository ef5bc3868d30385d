"""The data that the project uses: where each resource is published, and whom to credit."""

from typing import NamedTuple

MB = 10**6


class Checksum(NamedTuple):
    algorithm: str  # as hashlib names it
    digest: str


class RemoteFile(NamedTuple):
    url: str
    checksum: Checksum | None = None
    size: int | None = None  # in bytes


class CondaPackage(NamedTuple):
    spec: str
    size: int  # of the download, roughly
    room: int  # the disk that it takes while its resources are prepared


NLTK_PACKAGE = CondaPackage("nltk_data=2022.05.27", 500 * MB, 3800 * MB)
VECTORS_PACKAGE = CondaPackage("spacy-model-en_core_web_lg=3.8.0", 400 * MB, 700 * MB)

DEFAULT_VECTORS = "en_core_web_lg"
# The addresses of each choice, in the order to try them. GloVe's two hosts zip it differently.
VECTORS = {
    DEFAULT_VECTORS: (
        RemoteFile(
            "https://github.com/explosion/spacy-models/releases/download/"
            "en_core_web_lg-3.8.0/en_core_web_lg-3.8.0-py3-none-any.whl",
            Checksum("sha256", "293e9547a655b25499198ab15a525b05b9407a75f10255e405e8c3854329ab63"),
            400_658_291,
        ),
    ),
    "glove": (
        RemoteFile(
            "https://huggingface.co/stanfordnlp/glove/resolve/"
            "1db2080b2d94def6e5b0386a523102f9d8849e9d/glove.42B.300d.zip",
            Checksum("sha256", "357baac33090f645e71e253b3295ee1b767c98a0336e9a1d99c77e9e33b43c4a"),
            1_877_802_108,
        ),
        RemoteFile(
            "https://nlp.stanford.edu/data/glove.42B.300d.zip",
            Checksum("sha256", "03d5d7fa28e58762ace4b85fb71fe86a345ef0b5ff39f5390c14869da0fc1970"),
            1_877_800_501,
        ),
    ),
}
PREPARED_VECTORS_SIZE = 310 * MB  # at most: half a million words of 300 dimensions

EVALUATION_SIZE = 1 * MB  # of the zip, at most
EVALUATION_ROOM = 8 * MB
EVALUATION_URLS = (
    "https://github.com/alvations/pywsd-datasets/releases/download/v0.1.0/"
    "WSD_Unified_Evaluation_Datasets.zip",
    "http://lcl.uniroma1.it/wsdeval/data/WSD_Unified_Evaluation_Datasets.zip",
)
# The zip has no published checksum, so its files are checked one by one, with LF line ends.
EVALUATION_SHA256 = {
    "ALL/ALL.data.xml": ("27a9da01b6d4a1e4dc7c76d15148a38eaa56cc0df371cae4416d04e541b6fe36"),
    "ALL/ALL.gold.key.txt": ("0bf2ffc38f572587c72b59ea928da676423b99b5a54bd1a83eb4848b517d3170"),
    "semeval2007/semeval2007.data.xml": (
        "ff0cb1350acf7d0bf09f05b18c537870c8205f12daa2510099674a227c149f38"
    ),
    "semeval2007/semeval2007.gold.key.txt": (
        "06dce0b5892bb5c625ebfd8755d1a31a5a04df6882709aa29c1dcd44befb3b41"
    ),
    "semeval2013/semeval2013.data.xml": (
        "58682da53cdb24e7563f9a77bc357616eee6863399c2be62f8927c9d5eb20245"
    ),
    "semeval2013/semeval2013.gold.key.txt": (
        "3dcedb0b9bed2906c3651d089236801c5353198ba6eda0575f864e3d18ee81cc"
    ),
    "semeval2015/semeval2015.data.xml": (
        "e0804170a39fac9d0da6c707b0b974d493a385743557a40626abf36609372650"
    ),
    "semeval2015/semeval2015.gold.key.txt": (
        "3a15c65607f27efb3846a71a303b21d0916b5bb527348bf27f526d6770301eaf"
    ),
    "senseval2/senseval2.data.xml": (
        "5f5fe6a74fdd4ee85ca271c49a3b88131e4a7ba04a11a1392c1333efcbfe9be9"
    ),
    "senseval2/senseval2.gold.key.txt": (
        "1e1c43116dadc796763c59f66cc61aa204cfb1886e5825836a96cf9b96a056e8"
    ),
    "senseval3/senseval3.data.xml": (
        "ecd472808c5f3873b0e90fda6182519e5ed6081929435a67eb7f2c5a8fd36839"
    ),
    "senseval3/senseval3.gold.key.txt": (
        "1faa09ca47a9c4627c0c1078dfc30e39c16d6ce728a532cc670007fbca0be70e"
    ),
}

# Princeton publishes no checksum. Its bzip2 blocks have their own, and its keys must be WordNet's.
WNGT_URL = "https://wordnetcode.princeton.edu/glosstag-files/WordNet-3.0-glosstag.tar.bz2"
WNGT_SIZE, WNGT_ROOM = 57 * MB, 400 * MB
WNGT_FILES = ("adj.xml", "adv.xml", "noun.xml", "verb.xml")


class TextCorpus(NamedTuple):
    """How to read one of NLTK's corpora as unlabelled text."""

    files: str  # a glob
    encoding: str = "latin-1"
    wrapped: bool = False  # whether a line break may fall inside a sentence
    tag_separator: str = ""  # between a word and its part-of-speech tag


TEXT_CORPORA = {
    "abc": TextCorpus("*.txt"),
    "brown": TextCorpus("c[a-r][0-9][0-9]", tag_separator="/"),
    "europarl_raw": TextCorpus("english/*.en", "utf-8"),
    "gutenberg": TextCorpus("*.txt", wrapped=True),
    "inaugural": TextCorpus("*.txt"),
    "masc_tagged": TextCorpus("*/*.txt", tag_separator="_"),
    "movie_reviews": TextCorpus("*/*.txt"),
    "reuters": TextCorpus("t*/*", wrapped=True),
    "state_union": TextCorpus("*.txt"),
    "webtext": TextCorpus("*.txt"),
}
OANC = TextCorpus("**/*.txt", "utf-8", wrapped=True)  # only from a local path
# MASC's mail from Enron, and some spam. The English Web Treebank, which we measure on, has some.
MASC_MAIL = r"(?i)(\d+|enron.*|global_professional_directory)\.txt"
# Documents of the evaluation sets are in these, so they are never read as unlabelled text.
TEST_DOCUMENTS = frozenset({"cl23"})  # in brown
TEST_CORPORA = frozenset(
    {"senseval", "conll2000", "treebank", "dependency_treebank", "framenet_v15", "framenet_v17"}
)

NLTK_RESOURCES = ("wordnet", "semcor", "senseval", *TEXT_CORPORA)
USUAL_RESOURCES = (*NLTK_RESOURCES, "evaluation", "vectors")
RESOURCES = (
    *USUAL_RESOURCES,
    "wngt",
    "oanc",
)  # the others are prepared only when they are asked for

CITATIONS = {
    "wordnet": "Fellbaum (1998), WordNet: An Electronic Lexical Database",
    "semcor": "Miller, Leacock, Tengi and Bunker (1993), A Semantic Concordance",
    "wngt": "Princeton University (2008), the Princeton WordNet Gloss Corpus",
    "oanc": "Ide and Suderman (2004), The American National Corpus First Release",
    "senseval": "The hard, interest, line and serve data, distributed by Ted Pedersen",
    "evaluation": "Raganato, Camacho-Collados and Navigli (2017), Word Sense Disambiguation: "
    "A Unified Evaluation Framework and Empirical Comparison",
}
