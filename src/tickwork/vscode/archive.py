"""Writes the .vsix file: a zip file with the extension's files, a VSIX manifest and their content types."""

import json
from collections.abc import Iterable
from io import BytesIO
from pathlib import Path, PurePosixPath
from xml.etree.ElementTree import Element, SubElement, tostring
from zipfile import ZIP_DEFLATED, ZipFile

from tickwork.errors import UsageError
from tickwork.support.files.writer import translate_write_errors
from tickwork.vscode.manifest import PackageManifest, complete_manifest, describe_installation

# The package's build puts the bundled extension here. It writes the licence last.
_BUILT_EXTENSION = Path(__file__).with_name("static")
_LICENCE_NAME = "LICENSE.txt"
_CONTENT_TYPES = {
    ".js": "application/javascript",
    ".json": "application/json",
    ".md": "text/markdown",
    ".txt": "text/plain",
    ".vsixmanifest": "text/xml",
}
_ASSET_NAMES = {
    "Microsoft.VisualStudio.Code.Manifest": "package.json",
    "Microsoft.VisualStudio.Services.Content.Details": "readme.md",
    "Microsoft.VisualStudio.Services.Content.License": _LICENCE_NAME,
}


def write_extension(path: Path) -> None:
    """Write the extension to `path`. Raise `UsageError` if this installation does not include it."""
    if path.suffix.lower() != ".vsix":
        raise UsageError(f"the name of an extension must end in .vsix, but it is {path.name}")
    if not (_BUILT_EXTENSION / _LICENCE_NAME).is_file():
        raise UsageError(
            "this copy of Tickwork has no VS Code extension, as npm was missing or failed when it was built; "
            "install Tickwork from a wheel, or install Node.js 26 or later and then install Tickwork again"
        )
    files = {
        file.relative_to(_BUILT_EXTENSION).as_posix(): file.read_bytes()
        for file in sorted(_BUILT_EXTENSION.rglob("*"))
        if file.is_file()
    }
    manifest = complete_manifest(json.loads(files["package.json"]))
    files["package.json"] = json.dumps(manifest, indent=2).encode()
    files["installation.json"] = json.dumps(describe_installation(), indent=2).encode()
    members = {"extension.vsixmanifest": _format_vsix_manifest(manifest)}
    members |= {f"extension/{name}": content for name, content in files.items()}
    members["[Content_Types].xml"] = _format_content_types(members)
    buffer = BytesIO()
    with ZipFile(buffer, "w", ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    with translate_write_errors(path):
        path.write_bytes(buffer.getvalue())


def _format_vsix_manifest(manifest: PackageManifest) -> bytes:
    """Return the XML that describes the extension whose package.json is `manifest`."""
    root = Element(
        "PackageManifest", Version="2.0.0", xmlns="http://schemas.microsoft.com/developer/vsx-schema/2011"
    )
    metadata = SubElement(root, "Metadata")
    SubElement(
        metadata,
        "Identity",
        Language="en-US",
        Id=manifest["name"],
        Version=manifest["version"],
        Publisher=manifest["publisher"],
    )
    SubElement(metadata, "DisplayName").text = manifest["displayName"]
    SubElement(metadata, "Description").text = manifest["description"]
    SubElement(metadata, "Categories").text = ",".join(manifest["categories"])
    properties = SubElement(metadata, "Properties")
    for name, value in {
        "Engine": manifest["engines"]["vscode"],
        "ExtensionKind": ",".join(manifest["extensionKind"]),
        "ExecutesCode": "true",
    }.items():
        SubElement(properties, "Property", Id=f"Microsoft.VisualStudio.Code.{name}", Value=value)
    SubElement(metadata, "License").text = f"extension/{_LICENCE_NAME}"
    SubElement(SubElement(root, "Installation"), "InstallationTarget", Id="Microsoft.VisualStudio.Code")
    SubElement(root, "Dependencies")
    assets = SubElement(root, "Assets")
    for asset_type, name in _ASSET_NAMES.items():
        SubElement(assets, "Asset", Type=asset_type, Path=f"extension/{name}", Addressable="true")
    return _format_xml(root)


def _format_content_types(member_names: Iterable[str]) -> bytes:
    """Return the XML that gives the content type of each file extension in `member_names`."""
    root = Element("Types", xmlns="http://schemas.openxmlformats.org/package/2006/content-types")
    for extension in sorted({PurePosixPath(name).suffix for name in member_names}):
        SubElement(root, "Default", Extension=extension, ContentType=_CONTENT_TYPES[extension])
    return _format_xml(root)


def _format_xml(root: Element) -> bytes:
    content: bytes = tostring(root, encoding="utf-8", xml_declaration=True)
    return content
