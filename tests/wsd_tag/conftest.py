import pytest

import wsd_tag


@pytest.fixture(scope="session")
def tagger():
    return wsd_tag.load()
