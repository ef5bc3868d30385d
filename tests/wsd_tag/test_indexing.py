import doctest

from wsd_tag import indexing


def test_the_examples_in_its_docstrings():
    failed, attempted = doctest.testmod(indexing)
    assert attempted and not failed
