import doctest

import pytest

from wsd_tag import indexing
from wsd_tag.fofe import codes


@pytest.mark.parametrize("module", [indexing, codes])
def test_the_examples_in_its_docstrings(module):
    failed, attempted = doctest.testmod(module)
    assert attempted and not failed
