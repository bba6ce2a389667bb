"""`tickwork site` updates its own files, and never the user's."""

import json

import pytest

from tickwork import UsageError
from tickwork.web import site

LICENCES = "assets/tickwork-licences.txt"
OLD_SITE = {"index.html": "old page", LICENCES: "old", "assets/python-1/old.js": "1", "assets/old.css": "2"}
NEW_SITE = {"index.html": "new page", LICENCES: "new", "assets/new.js": "3"}


def write_files(directory, files):
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text)


def read_files(directory):
    paths = (path for path in directory.rglob("*") if path.is_file() and path.name != "tickwork-site.json")
    return {path.relative_to(directory).as_posix(): path.read_text() for path in paths}


@pytest.fixture
def public(tmp_path):
    return tmp_path / "public"


@pytest.fixture
def publish(tmp_path_factory, monkeypatch, public):
    """Return a function that writes a site with the specified files to `public`."""

    def publish_files(files):
        built_site = tmp_path_factory.mktemp("built")
        write_files(built_site, files)
        monkeypatch.setattr(site, "_BUILT_SITE", built_site)
        return site.write_site(public)

    return publish_files


def test_update_deletes_only_outdated_files_of_the_site(publish, public):
    own_files = {"assets/logo.png": "mine", "notes.html": "mine", "assets/old.css": "edited"}
    publish(OLD_SITE)
    write_files(public, own_files)
    assert publish(NEW_SITE) == []
    assert read_files(public) == NEW_SITE | own_files
    assert not (public / "assets/python-1").exists()


def test_edited_page_is_kept_with_the_assets_that_it_may_use(publish, public):
    publish(OLD_SITE)
    write_files(public, {"index.html": "mine"})
    assert publish(NEW_SITE) == publish(NEW_SITE) == ["index.html"]
    assert read_files(public) == OLD_SITE | NEW_SITE | {"index.html": "mine"}
    (public / "index.html").unlink()
    assert publish(NEW_SITE) == []
    assert read_files(public) == NEW_SITE


def test_foreign_site_is_refused(publish, public):
    write_files(public, {"index.html": "mine"})
    with pytest.raises(UsageError, match=r"already has its own index\.html"):
        publish(NEW_SITE)
    assert read_files(public) == {"index.html": "mine"}


def test_site_without_a_manifest_is_updated(publish, public):
    script = 'export * from "./assets/embed-ABCD1234.js";\n'
    write_files(public, {LICENCES: "old", "tickwork.js": script, "index.html": "mine"})
    assert publish(NEW_SITE | {"tickwork.js": "new"}) == ["index.html"]
    assert read_files(public) == NEW_SITE | {"tickwork.js": "new", "index.html": "mine"}


def test_manifest_cannot_delete_files_outside_the_site(publish, public):
    publish(OLD_SITE)
    write_files(public.parent, {"outside.css": OLD_SITE["assets/old.css"]})
    manifest = json.loads((public / "tickwork-site.json").read_text())
    manifest["files"]["../outside.css"] = manifest["files"]["assets/old.css"]
    write_files(public, {"tickwork-site.json": json.dumps(manifest)})
    publish(NEW_SITE)
    assert (public.parent / "outside.css").exists()


@pytest.mark.parametrize("manifest", ["{", "[]", '{"version": 2, "files": {}}'])
def test_unreadable_manifest_is_refused(publish, public, manifest):
    write_files(public, {"tickwork-site.json": manifest})
    with pytest.raises(UsageError, match="is damaged"):
        publish(NEW_SITE)


def test_command_writes_the_built_site_with_its_licences(run_cli, public):
    assert run_cli("site", public).returncode == 0
    licences = (public / LICENCES).read_text(encoding="utf-8")
    for library in ("Pyodide", "Graphviz", "dockview", "@codemirror/view", "wcwidth", "inter"):
        assert library in licences
    write_files(public, {"index.html": "mine"})
    assert "Kept your own" in run_cli("site", public).stderr
