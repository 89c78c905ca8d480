import pytest

from support import Assay


@pytest.fixture
def assay(tmp_path):
    return Assay(tmp_path)
