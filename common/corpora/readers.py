"""Reads a corpus in any of the formats of `common.formats`."""

from common.formats.readers import read_corpus

__all__ = ["read_corpus"]
