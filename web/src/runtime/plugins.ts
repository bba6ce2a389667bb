// Installs the plug-in machines that `tickwork site` or `serve` has put into plugins.js.
import type { PyodideAPI } from "pyodide";

/** Writes the plug-ins' files into the site-packages directory of `pyodide`. */
export function installPlugins(pyodide: PyodideAPI): void {
  if (PLUGINS.machines.length === 0) return;
  const sitePackages: string = pyodide.runPython("__import__('site').getsitepackages()[0]");
  for (const [name, encodedContent] of Object.entries(PLUGINS.files)) {
    const path = `${sitePackages}/${name}`;
    pyodide.FS.mkdirTree(path.slice(0, path.lastIndexOf("/")));
    pyodide.FS.writeFile(
      path,
      Uint8Array.from(atob(encodedContent), (character) => character.charCodeAt(0)),
    );
  }
  pyodide.runPython("__import__('importlib').invalidate_caches()");
}
