"""Token ids."""

import itertools
from collections.abc import Iterable

from wsd_tag.tokens import tokenize

PADDING = 0
UNKNOWN = 1
MAX_PIECES = 32  # tokens kept of one multiword expression
RESERVED = ("<pad>", "<unk>")


class Vocabulary:
    def __init__(self, words: Iterable[str]) -> None:
        """Numbers `words` in order after the reserved ids; repeats are dropped."""
        self.words = list(dict.fromkeys(itertools.chain(RESERVED, words)))
        self._ids = {word: id for id, word in enumerate(self.words)}

    def __len__(self) -> int:
        return len(self.words)

    def ids(self, tokens: Iterable[str], unknown: int = UNKNOWN) -> list[int]:
        return [self._ids.get(token, unknown) for token in tokens]


class OpenVocabulary(Vocabulary):
    """Takes in every token that it is asked for."""

    def ids(self, tokens: Iterable[str], unknown: int = UNKNOWN) -> list[int]:
        tokens = list(tokens)
        for token in tokens:
            if token not in self._ids:
                self._ids[token] = len(self.words)
                self.words.append(token)
        return super().ids(tokens)


def pieces_of(word: str) -> list[str]:
    """The tokens of one item of `Sentence.words`; always at least one."""
    return tokenize(word)[:MAX_PIECES] or [word]
