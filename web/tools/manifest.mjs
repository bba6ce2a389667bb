// Describes the built site for the service worker.
import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join, relative, sep } from "node:path";

/** `tickwork site` or `serve` generates these. The service worker keeps the server's latest response. */
const MUTABLE_PATHS = ["plugins.js", "served.json"];
/** The site's owner may edit the page. */
const PATHS_WITHOUT_DIGEST = ["index.html", ...MUTABLE_PATHS];

const computeDigest = (content) => `sha256-${createHash("sha256").update(content).digest("base64")}`;

/** Returns the version and the file digests of `siteDirectory`, whose page loads the script `pageScript`. */
export function createManifest(siteDirectory, pageScript) {
  const digests = readdirSync(siteDirectory, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relative(siteDirectory, join(entry.parentPath, entry.name)).replaceAll(sep, "/"))
    .sort()
    .map((path) => [path, computeDigest(readFileSync(join(siteDirectory, path)))]);
  return {
    version: computeDigest(JSON.stringify(digests)),
    pageScript,
    mutablePaths: MUTABLE_PATHS,
    digests: Object.fromEntries(digests.filter(([path]) => !PATHS_WITHOUT_DIGEST.includes(path))),
  };
}
