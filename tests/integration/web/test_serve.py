"""The HTTP interface of `tickwork serve`. The page's own tests are in `web/tests`."""

import json
import os
import subprocess
import sys
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from urllib.parse import quote, urlsplit

import pytest


class Client:
    """Sends requests to the server at `url` as its page would."""

    def __init__(self, url):
        parts = urlsplit(url)
        self.port = parts.port
        self.headers = {"Tickwork-Key": parts.fragment.removeprefix("key=")}
        if description := self.send_request("/served.json")[1]:
            self.headers["Tickwork-Directory"] = description["id"]

    def send_request(self, path, body=None, headers=None):
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=30)) as connection:
            connection.request("GET" if body is None else "PUT", path, body, self.headers | (headers or {}))
            response = connection.getresponse()
            content = response.read()
        return response.status, json.loads(content) if "json" in response.headers["Content-Type"] else content

    def list_names(self):
        return list(self.send_request("/files/")[1]["stamps"])

    def read_file(self, name):
        return self.send_request(f"/files/{quote(name, safe='')}")

    def write_file(self, name, text, version=None):
        headers = {"If-Match": version} if version else {}
        return self.send_request(f"/files/{quote(name, safe='')}", text.encode(), headers)

    def get_access_statuses(self):
        """Return the statuses of a listing, a read and a write."""
        return self.send_request("/files/")[0], self.read_file("a.rm")[0], self.write_file("b.rm", "x")[0]


@contextmanager
def run_server(*arguments):
    command = [sys.executable, "-m", "tickwork", "serve", *arguments, "--no-browser", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield Client(server.stdout.readline().split()[-1])
        finally:
            server.terminate()
        assert "Traceback" not in server.stderr.read()


@pytest.fixture
def directory(tmp_path):
    for name in ("work/a.rm", "work/sheet 2/ü.NIP", "work/.git/c.json", "work/notes.pdf", "private.rm"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("halt\n")
    (tmp_path / "work/link.rm").symlink_to(tmp_path / "private.rm")
    (tmp_path / "work/up").symlink_to(tmp_path)
    return tmp_path / "work"


def test_only_the_files_of_the_directory_are_served(directory):
    other_names = "../private.rm", "link.rm", "up/private.rm", ".git/c.json", "notes.pdf", "x.py", "a\0.rm"
    with run_server(directory) as client:
        assert client.list_names() == ["a.rm", "sheet 2/ü.NIP"]
        assert client.read_file("sheet 2/ü.NIP")[1]["text"] == "halt\n"
        version = client.read_file("a.rm")[1]["version"]
        for name in (*other_names, str(directory.parent / "private.rm")):
            assert (client.read_file(name)[0], client.write_file(name, "x", version)[0]) == (404, 400), name
        for name in ("../new.rm", "n" * 300 + ".rm", "x.py"):
            assert client.write_file(name, "x")[0] == 400
        assert client.send_request("/../site.py")[0] == 404
    assert sorted(path.name for path in directory.parent.iterdir()) == ["private.rm", "work"]
    assert (directory.parent / "private.rm").read_text() == "halt\n"


def test_a_single_file_is_served_without_its_siblings(directory):
    with run_server(directory / "a.rm") as client:
        assert client.list_names() == ["a.rm"]
        assert (client.read_file("sheet 2/ü.NIP")[0], client.write_file("b.rm", "x")[0]) == (404, 400)


def test_other_origins_hosts_and_keys_are_refused(directory):
    with run_server(directory) as client:
        for path in ("/", "/files/a.rm"):
            assert client.send_request(path, headers={"Host": f"localhost:{client.port}"})[0] == 200
            assert client.send_request(path, headers={"Host": f"example.test:{client.port}"})[0] == 403
            for origin in ("http://example.test", "http://127.0.0.1:1", "null"):
                assert client.send_request(path, headers={"Origin": origin})[0] == 403
        client.headers["Tickwork-Key"] = "wrong"
        assert client.get_access_statuses() == (403, 403, 403)
        assert "work" not in str(client.send_request("/served.json"))


def test_a_request_for_another_directory_is_refused(directory):
    with run_server(directory / "sheet 2") as client:
        assert client.send_request("/files/")[1]["name"] == "sheet 2"
        other_id = client.headers["Tickwork-Directory"]
    with run_server(directory) as client:
        client.headers["Tickwork-Directory"] = other_id
        assert client.get_access_statuses() == (409, 409, 409)
        del client.headers["Tickwork-Directory"]
        assert client.get_access_statuses() == (409, 409, 409)
    assert not (directory / "b.rm").exists()
    with run_server() as client:
        assert client.send_request("/served.json") == (200, None)
        assert client.get_access_statuses() == (409, 409, 409)


def test_a_changed_file_is_never_overwritten(directory):
    with run_server(directory) as client:
        version = client.read_file("a.rm")[1]["version"]
        status = (directory / "a.rm").stat()
        (directory / "a.rm").write_text("HALT\n")
        os.utime(directory / "a.rm", ns=(status.st_atime_ns, status.st_mtime_ns))
        assert client.write_file("a.rm", "mine", version)[0] == 412
        assert client.write_file("a.rm", "mine")[0] == 412
    assert (directory / "a.rm").read_text() == "HALT\n"


def test_a_missing_path_and_a_busy_port_are_usage_errors(run_cli, directory):
    assert "no such file or directory" in run_cli("serve", directory / "missing").stderr
    with run_server() as client:
        result = run_cli("serve", "--port", client.port)
    assert result.returncode == 2
    assert "choose another with --port" in result.stderr
