// File names. A name may contain directories, separated by `/`.

export const getBaseName = (name: string) => name.slice(name.lastIndexOf("/") + 1);
export const getDirectory = (name: string) => name.slice(0, name.lastIndexOf("/") + 1);

/** An extension starts with a letter, so `Aufgabe 1.2` has none. */
const EXTENSION = /(\.[a-z][^./]*)?$/i;

export const getExtension = (name: string) => name.match(EXTENSION)?.[0] ?? "";

export function isValidName(name: string): boolean {
  return name.length <= 200 && name.split("/").every((part) => /^[^.\s\p{C}\\][^\p{C}\\]*$/u.test(part));
}

/** Returns whether `name` has the extension of a program or a data file. Only those are served from disk. */
export function hasKnownExtension(name: string): boolean {
  const extensions = [...CATALOGUE.extensions, ...PLUGINS.machines.flatMap((machine) => machine.extensions)];
  return extensions.some((extension) => name.toLowerCase().endsWith(extension.toLowerCase()));
}

/** Appends `extension` to `name`, unless `name` has it or a known one. */
export function ensureExtension(name: string, extension: string): string {
  if (!name || hasKnownExtension(name) || name.toLowerCase().endsWith(extension.toLowerCase())) return name;
  return name.replace(/\.$/, "") + extension;
}

/** Inserts `suffix` before the extension: `sort.json` becomes `sort (mine).json`. */
export function addSuffix(name: string, suffix: string): string {
  return name.replace(EXTENSION, (extension) => ` ${suffix}${extension}`);
}

/** Returns `name` if `number` is 1, and otherwise a name such as `sort 2.json`. */
export function addNumber(name: string, number: number): string {
  return number === 1 ? name : addSuffix(name, String(number));
}

/** Returns the first of `name`, `name 2` and so on for which `isAvailable` holds. */
export function findAvailableName(name: string, isAvailable: (name: string) => boolean): string {
  let number = 1;
  while (!isAvailable(addNumber(name, number))) number++;
  return addNumber(name, number);
}

/** Returns the path from the directory of the file `from` to the file `to`. */
export function getRelativePath(from: string, to: string): string {
  let directory = getDirectory(from);
  let parentSteps = "";
  while (!to.startsWith(directory)) {
    directory = getDirectory(directory.slice(0, -1));
    parentSteps += "../";
  }
  return parentSteps + to.slice(directory.length);
}

/** Returns the name that `relativePath` refers to from the directory of the file `from`. */
export function resolvePath(from: string, relativePath: string): string {
  const parts = getDirectory(from).split("/").slice(0, -1);
  for (const part of relativePath.split("/")) {
    if (part === "..") parts.pop();
    else parts.push(part);
  }
  return parts.join("/");
}
