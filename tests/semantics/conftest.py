import pytest

from reelsift.errors import InputError
from reelsift.semantics.language import parser, wordnet_reader


@pytest.fixture(scope="session", autouse=True)
def _language():
    try:
        parser(), wordnet_reader()
    except InputError as error:
        pytest.skip(str(error))
