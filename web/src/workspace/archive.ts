// The whole workspace as a zip file.
import { zipSync } from "fflate";
import { decodeContent } from "./content";
import type { WorkFile } from "./file";

/** Returns a zip file with the current content of `files`, including edits that are not saved. */
export function createArchive(files: WorkFile[]): Uint8Array<ArrayBuffer> {
  const entries = files.map(({ name, text }) => [name, decodeContent(text.peek())]);
  return zipSync(Object.fromEntries(entries)) as Uint8Array<ArrayBuffer>;
}
