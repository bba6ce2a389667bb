// Collects the licence notices of all software that the site contains.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, dirname } from "node:path";

// These packages have no licence file, and embed other software. Their notices are in web/licences.
const PACKAGES_WITHOUT_LICENCE = ["pyodide", "@viz-js/viz"];

const readText = (path) => readFileSync(path, "utf8").trim();

function readLicence(directory) {
  const name = readdirSync(directory).find((fileName) => /^licen[cs]e(\.|$)/i.test(fileName));
  if (!name) throw new Error(`${directory} has no licence file; write its notice in web/licences`);
  return readText(`${directory}/${name}`);
}

function getNpmNotice(name) {
  const directory = `node_modules/${name}`;
  return [`${name} ${JSON.parse(readText(`${directory}/package.json`)).version}`, readLicence(directory)];
}

function getPythonNotice(directory) {
  // A distribution's name can differ from that of its package, so its list of files identifies it.
  const distInfoName = readdirSync(dirname(directory)).find(
    (fileName) =>
      fileName.endsWith(".dist-info") &&
      readText(`${dirname(directory)}/${fileName}/RECORD`)
        .split("\n")
        .some((line) => line.startsWith(`${basename(directory)}/__init__.py,`)),
  );
  const path = `${dirname(directory)}/${distInfoName}`;
  return [
    basename(distInfoName, ".dist-info"),
    readLicence(existsSync(`${path}/licenses`) ? `${path}/licenses` : path),
  ];
}

export function formatNotices(bundledFiles, pythonLibraries) {
  const names = [...bundledFiles].map((path) => path.match(/^node_modules\/((@[^/]+\/)?[^/]+)/)?.[1]);
  const packages = [...new Set(names)]
    .filter((name) => name && !PACKAGES_WITHOUT_LICENCE.includes(name))
    .sort();
  return [
    ["Tickwork", readText("../LICENSE")],
    ...readdirSync("licences").map((name) => [basename(name, ".txt"), readText(`licences/${name}`)]),
    ...pythonLibraries.map(getPythonNotice),
    ...packages.map(getNpmNotice),
  ]
    .map(([title, text]) => `${"=".repeat(80)}\n${title}\n${"=".repeat(80)}\n\n${text}\n\n`)
    .join("");
}
