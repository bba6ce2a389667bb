// Bundles the extension into the Python package, from which `tickwork vscode` writes the .vsix file.
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const outputDirectory = "../../src/tickwork/vscode/static";

function formatLicence(packageName) {
  const directory = `node_modules/${packageName}`;
  const fileName = readdirSync(directory).find((name) => /^licen[cs]e(\.|$)/i.test(name));
  return `${packageName}\n\n${readFileSync(`${directory}/${fileName}`, "utf8")}`;
}

rmSync(outputDirectory, { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: ["src/extension.js"],
  outdir: outputDirectory,
  bundle: true,
  minify: true,
  platform: "node",
  // The extension runs on the Node.js inside VS Code.
  target: "node20",
  external: ["vscode"],
  metafile: true,
});
cpSync("languages", `${outputDirectory}/languages`, { recursive: true });
cpSync("README.md", `${outputDirectory}/readme.md`);
cpSync("package.json", `${outputDirectory}/package.json`);

const packageNames = Object.keys(metafile.inputs).flatMap(
  (path) => path.match(/^node_modules\/((@[^/]+\/)?[^/]+)/)?.[1] ?? [],
);
const licences = [readFileSync("../../LICENSE", "utf8"), ...[...new Set(packageNames)].map(formatLicence)];
writeFileSync(`${outputDirectory}/LICENSE.txt`, licences.join(`\n${"=".repeat(80)}\n\n`));
