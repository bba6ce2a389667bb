// Builds the site into the Python package, and generates src/runtime/protocol.ts. The arguments are the
// directories of the Python libraries that the page needs. Every file except the entry points goes into
// assets/, under a name that contains a content hash.
import { cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { build } from "esbuild";
import { createManifest } from "./manifest.mjs";
import { formatNotices } from "./notices.mjs";
import { packPython } from "./python.mjs";

const siteDirectory = "../src/tickwork/web/static";
const assetDirectory = `${siteDirectory}/assets`;
const libraries = process.argv.slice(2);
const bundledFiles = new Set();
/** `tickwork site` and `serve` generate plugins.js, so the scripts import it at run time. */
const pluginImport = { js: 'import PLUGINS from "../plugins.js";' };

/** An esbuild plugin that resolves the import `text:PATH` to the text of the repository's file PATH. */
const textPlugin = {
  name: "texts",
  setup(bundler) {
    bundler.onResolve({ filter: /^text:/ }, ({ path }) => ({ path, namespace: "texts" }));
    bundler.onLoad({ filter: /./, namespace: "texts" }, ({ path }) => ({
      contents: readFileSync(path.replace("text:", "../")),
      loader: "text",
    }));
  },
};

/**
 * Bundles `entryPoints` with `constants` inlined. Returns each one's script, style sheet and static chunks.
 */
async function buildBundle(entryPoints, constants, options = {}) {
  const { metafile } = await build({
    entryPoints,
    outdir: assetDirectory,
    entryNames: "[name]-[hash]",
    bundle: true,
    minify: true,
    format: "esm",
    target: "es2023",
    metafile: true,
    legalComments: "none",
    external: ["node:*", "ws"],
    loader: { ".woff2": "file" },
    plugins: [textPlugin],
    define: Object.fromEntries(
      Object.entries(constants).map(([name, value]) => [name, JSON.stringify(value)]),
    ),
    ...options,
  });
  for (const input of Object.keys(metafile.inputs)) bundledFiles.add(input);
  return entryPoints.map((entry) => {
    const [path, output] = Object.entries(metafile.outputs).find(([, output]) => output.entryPoint === entry);
    const chunks = output.imports.filter(({ kind }) => kind === "import-statement");
    return {
      name: basename(path),
      style: basename(output.cssBundle ?? ""),
      chunks: chunks.map((chunk) => basename(chunk.path)),
    };
  });
}

rmSync(siteDirectory, { recursive: true, force: true });
mkdirSync(assetDirectory, { recursive: true });
const python = await packPython(assetDirectory, libraries);
writeFileSync("src/runtime/protocol.ts", python.declarations);
const [pythonWorker, graphvizWorker, embedStyle] = await buildBundle(
  ["src/runtime/python.worker.ts", "src/runtime/graphviz.worker.ts", "src/styles/embed.css"],
  { PYTHON_DIRECTORY: python.directory },
  { banner: pluginImport },
);
const [workbench, embed] = await buildBundle(
  ["src/workbench/workbench.tsx", "src/embed/embed.ts"],
  {
    PYTHON_WORKER: pythonWorker.name,
    GRAPHVIZ_WORKER: graphvizWorker.name,
    EMBED_STYLE: readFileSync(`${assetDirectory}/${embedStyle.name}`, "utf8"),
    CATALOGUE: python.catalogue,
  },
  { splitting: true, banner: pluginImport },
);
rmSync(`${assetDirectory}/${embedStyle.name}`);

const head = [
  `<link rel="stylesheet" href="assets/${workbench.style}">`,
  `<script type="module" src="assets/${workbench.name}"></script>`,
  '<link rel="modulepreload" href="plugins.js">',
  ...workbench.chunks.map((chunk) => `<link rel="modulepreload" href="assets/${chunk}">`),
];
const page = readFileSync("src/index.html", "utf8");
writeFileSync(`${siteDirectory}/index.html`, page.replace("<!-- assets -->", head.join("\n    ")));
writeFileSync(`${siteDirectory}/tickwork.js`, `export * from "./assets/${embed.name}";\n`);
// `tickwork serve` responds to this path with the served directory's identity.
writeFileSync(`${siteDirectory}/served.json`, "null\n");
writeFileSync(
  `${siteDirectory}/plugins.js`,
  `export default ${JSON.stringify({ version: 1, machines: [], files: {} })};\n`,
);
cpSync("src/icon.svg", `${assetDirectory}/icon.svg`);
writeFileSync(`${assetDirectory}/tickwork-licences.txt`, formatNotices(bundledFiles, libraries));
// A service worker controls only the directory that it is in, and its URL must not change between versions.
await buildBundle(
  ["src/runtime/service.worker.ts"],
  { SITE_MANIFEST: createManifest(siteDirectory, workbench.name) },
  { outdir: siteDirectory, entryNames: "service-worker", format: "iife" },
);
