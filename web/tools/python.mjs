// Packages Pyodide and the page's Python code. Bytecode is specific to a Python version, so Pyodide itself
// compiles it.
import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, resolve } from "node:path";
import { loadPyodide } from "pyodide";

const readPyodideFile = (name) => readFileSync(`node_modules/pyodide/${name}`);

/**
 * Writes the Python runtime and `libraries` into `assetDirectory`. Returns the name of its directory, the
 * catalogue, and the TypeScript declarations of the RPC protocol.
 */
export async function packPython(assetDirectory, libraries) {
  const pyodide = await loadPyodide({ env: { PYTHONHASHSEED: "0" } });
  for (const directory of ["../src/tickwork", ...libraries]) {
    pyodide.FS.mkdirTree(`/packages/${basename(directory)}`);
    pyodide.mountNodeFS(`/packages/${basename(directory)}`, resolve(directory));
  }
  let generated;
  try {
    generated = JSON.parse(pyodide.runPython(readFileSync("tools/pack.py", "utf8")));
  } catch (error) {
    // Node.js would print Pyodide's whole source, which is one line.
    console.error(error.message);
    process.exit(1);
  }

  const { info } = JSON.parse(readPyodideFile("pyodide-lock.json"));
  const files = {
    // Some web servers do not know that .mjs is JavaScript.
    "pyodide.asm.js": readPyodideFile("pyodide.asm.mjs"),
    "pyodide.asm.wasm": readPyodideFile("pyodide.asm.wasm"),
    "pyodide-lock.json": JSON.stringify({ info, packages: {} }),
  };
  for (const name of pyodide.FS.readdir("/tmp/archives").filter((name) => name.endsWith(".zip")))
    files[name] = pyodide.FS.readFile(`/tmp/archives/${name}`);
  const hash = createHash("sha256");
  for (const content of Object.values(files)) hash.update(content);
  const directory = `python-${hash.digest("hex").slice(0, 8)}`;
  mkdirSync(`${assetDirectory}/${directory}`);
  for (const [name, content] of Object.entries(files))
    writeFileSync(`${assetDirectory}/${directory}/${name}`, content);
  return { directory, ...generated };
}
