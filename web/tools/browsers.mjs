// Finds the browsers that the tests and the benchmarks drive. As a command, it fails if the named one is missing.
import { globSync } from "node:fs";
import { delimiter, join } from "node:path";

const getPathCandidates = (...names) =>
  names.flatMap((name) => process.env.PATH.split(delimiter).map((directory) => join(directory, name)));

/** The glob patterns of each browser's executable, by the environment variable that overrides them. */
const EXECUTABLE_PATTERNS = {
  CHROMIUM: getPathCandidates("chromium", "chromium-browser", "google-chrome", "chrome.exe"),
  FIREFOX: getPathCandidates("firefox", "firefox-esr"),
  WEBKIT: ["/usr/lib/*/webkit2gtk-4.1/MiniBrowser", "/usr/libexec/webkit2gtk-4.1/MiniBrowser"],
};

/** Returns the path of the executable of `browserName`: chromium, firefox or webkit. Throws if there is none. */
export function findBrowser(browserName) {
  const variable = browserName.toUpperCase();
  const path =
    process.env[variable] || EXECUTABLE_PATTERNS[variable].flatMap((pattern) => globSync(pattern))[0];
  if (!path) throw new Error(`${browserName} was not found; install it, or set ${variable} to its path`);
  return path;
}

if (import.meta.main) findBrowser(process.argv[2]);
