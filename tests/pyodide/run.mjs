// Runs check.py inside Pyodide.
// Arguments: the directory that has Pyodide in its node_modules, then directories to mount.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { resolve } from "node:path";

const [webDirectory, ...directories] = process.argv.slice(2).map((directory) => resolve(directory));
const pyodide = await createRequire(`${webDirectory}/`)("pyodide").loadPyodide();
for (const [index, directory] of directories.entries()) {
  pyodide.FS.mkdirTree(`/mounted/${index}`);
  pyodide.mountNodeFS(`/mounted/${index}`, directory);
}
try {
  pyodide.runPython(readFileSync(new URL("check.py", import.meta.url), "utf8"));
} catch (error) {
  // Node.js would print Pyodide's whole source, which is one line.
  console.error(error.message);
  process.exitCode = 1;
}
