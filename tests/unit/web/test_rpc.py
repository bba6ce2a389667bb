"""The dispatch of the page's requests."""

import json

import pytest

from tickwork.web.page import handle_request


def send_request(method, *arguments):
    return json.loads(handle_request(method, json.dumps(arguments)))


def test_a_registered_method_returns_its_value():
    assert send_request("views.encode_goedel_number", "<<1, 2>>", False)["value"]["result"] == "10"


def test_a_usage_error_becomes_a_message():
    assert send_request("debugger.advance_command", -1) == {"error": "the run has been stopped"}


@pytest.mark.parametrize("method", ["files.get_workspace_name", "files.Path", "rpc.load_method", "unknown"])
def test_an_unregistered_function_cannot_be_called(method):
    assert f"KeyError: '{method}'" in send_request(method, "name")["traceback"]
