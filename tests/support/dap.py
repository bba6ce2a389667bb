"""A client of the debug adapter, which checks every message against the protocol's JSON schema."""

import json
import os
from functools import cache
from importlib.metadata import files
from queue import SimpleQueue
from threading import Thread

from jsonschema import Draft4Validator

from tickwork.dap.server import serve_client

TIMEOUT_SECONDS = 60


@cache
def get_validator(definition_name):
    """Return the validator for `definition_name` in the copy of the schema that debugpy contains."""
    [path] = (file for file in files("debugpy") if file.name == "debugProtocol.json")
    definitions = json.loads(path.read_text())["definitions"]
    return Draft4Validator({"definitions": definitions, "$ref": f"#/definitions/{definition_name}"})


def validate_message(message):
    """Raise an error unless `message` matches the schema's definition for its command or event."""
    name = message.get("event") or message["command"]
    if message.get("success") is False:
        name = "error"
    get_validator(name[0].upper() + name[1:] + message["type"].capitalize()).validate(message)


class Client:
    """Runs the adapter in a thread, connected by two pipes."""

    def __init__(self):
        self._sequence_number = 0
        self._messages = SimpleQueue()
        self._unclaimed_events = []
        self.output_events = []
        request_descriptors, response_descriptors = os.pipe(), os.pipe()
        self._request_stream = os.fdopen(request_descriptors[1], "wb")
        self._adapter_input = os.fdopen(request_descriptors[0], "rb")
        self._threads = [
            Thread(target=self._run_adapter, args=[response_descriptors[1]], daemon=True),
            Thread(target=self._read_messages, args=[response_descriptors[0]], daemon=True),
        ]
        for thread in self._threads:
            thread.start()

    def close(self):
        self._request_stream.close()
        for thread in self._threads:
            thread.join(TIMEOUT_SECONDS)
        self._adapter_input.close()

    def send_bytes(self, data):
        self._request_stream.write(data)
        self._request_stream.flush()

    def send_body(self, body):
        self.send_bytes(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))

    def receive_response(self):
        while (message := self._receive_message())["type"] != "response":
            pass
        return message

    def send_request(self, command, **arguments):
        """Send a valid request that must succeed, and return the body of its response."""
        validate_message(request := self._create_request(command, arguments))
        response = self._exchange_messages(request)
        assert response["success"], response
        return response.get("body")

    def get_error(self, command, **arguments):
        """Send a request that must fail, and return its error message."""
        response = self._exchange_messages(self._create_request(command, arguments))
        assert not response["success"]
        assert "internal error" not in response["message"]
        return response["message"]

    def wait_for_event(self, *names):
        """Return the oldest event with one of `names` that has not been returned yet."""
        while not (events := [event for event in self._unclaimed_events if event["event"] in names]):
            self._receive_message()
        self._unclaimed_events.remove(events[0])
        return {"event": events[0]["event"], **events[0]["body"]}

    def launch_program(self, program, breakpoints=(), **arguments):
        """Start `program` with the source `breakpoints`, and return the first stop or the exit."""
        self.start_program(program, breakpoints, **arguments)
        return self.wait_for_event("stopped", "exited")

    def start_program(self, program, breakpoints=(), **arguments):
        self.send_request("initialize", adapterID="tickwork")
        self.wait_for_event("initialized")
        self.send_request("launch", program=program, **arguments)
        if breakpoints:
            assert all(point["verified"] for point in self.set_breakpoints(program, breakpoints))
        self.send_request("configurationDone")

    def set_breakpoints(self, path, breakpoints):
        source = {"path": os.path.abspath(path)}  # noqa: PTH100
        return self.send_request("setBreakpoints", source=source, breakpoints=list(breakpoints))[
            "breakpoints"
        ]

    def run_command(self, command, **arguments):
        """Send the execution request `command`, and return the stop or the exit that follows it."""
        self.send_request(command, threadId=1, **arguments)
        return self.wait_for_event("stopped", "exited")

    def get_frames(self):
        return self.send_request("stackTrace", threadId=1)["stackFrames"]

    def get_line(self):
        return self.get_frames()[0]["line"]

    def get_scopes(self, frame_index=0):
        scopes = self.send_request("scopes", frameId=self.get_frames()[frame_index]["id"])["scopes"]
        return {scope["name"]: scope["variablesReference"] for scope in scopes}

    def get_variables(self, reference):
        variables = self.send_request("variables", variablesReference=reference)["variables"]
        return {variable["name"]: variable for variable in variables}

    def evaluate_expression(self, expression, context="watch", **arguments):
        return self.send_request("evaluate", expression=expression, context=context, **arguments)["result"]

    def get_output(self, category="stdout"):
        return "".join(event["output"] for event in self.output_events if event["category"] == category)

    def _create_request(self, command, arguments):
        self._sequence_number += 1
        return {"seq": self._sequence_number, "type": "request", "command": command, "arguments": arguments}

    def _exchange_messages(self, request):
        self.send_body(json.dumps(request).encode())
        response = self.receive_response()
        assert (response["request_seq"], response["command"]) == (request["seq"], request["command"])
        return response

    def _receive_message(self):
        message = self._messages.get(timeout=TIMEOUT_SECONDS)
        assert message, "the adapter has exited"
        validate_message(message)
        if message.get("event") == "output":
            self.output_events.append(message["body"])
        if message["type"] == "event":
            self._unclaimed_events.append(message)
        return message

    def _run_adapter(self, descriptor):
        with os.fdopen(descriptor, "wb") as stream:
            serve_client(self._adapter_input, stream)

    def _read_messages(self, descriptor):
        with os.fdopen(descriptor, "rb") as stream:
            while header := stream.readline():
                assert stream.readline() == b"\r\n"
                self._messages.put(json.loads(stream.read(int(header.removeprefix(b"Content-Length: ")))))
        self._messages.put(None)
