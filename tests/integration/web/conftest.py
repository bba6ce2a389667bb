"""Fixtures for the tests of the page's RPC services."""

import pytest

from tickwork.web.page import files


@pytest.fixture
def page_workspace(tmp_path, monkeypatch):
    """Make the test's temporary directory the root of the page's files."""
    monkeypatch.setattr(files, "ROOT", tmp_path.resolve())
    monkeypatch.chdir(tmp_path)
