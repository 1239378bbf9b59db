import pytest

from tests.console.desk import Desk


@pytest.fixture
def desk(stack):
    return Desk(stack)
