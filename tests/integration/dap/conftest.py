"""The fixture that connects a test to the debug adapter."""

from contextlib import closing

import pytest
from support.dap import Client


@pytest.fixture
def client():
    with closing(Client()) as client:
        yield client
