// Turns a replacement of the whole text into minimal editor changes.
import { diffLines } from "diff";

/** The diff takes time quadratic in this count of changed lines. Beyond it, the whole text is replaced. */
const MAX_CHANGED_LINES = 2000;

export interface TextChange {
  from: number;
  to: number;
  insert: string;
}

/** A run of lines that is equal in two texts, or that differs between them. Each line keeps its line feed. */
export interface Hunk {
  before: string;
  after: string;
}

/** Splits `before` and `after` into hunks that are alternately equal and different. */
export function compareLines(before: string, after: string): Hunk[] {
  const parts = diffLines(before, after, { maxEditLength: MAX_CHANGED_LINES });
  if (!parts) return [{ before, after }];
  const hunks: Hunk[] = [];
  for (const { added, removed, value } of parts) {
    const lastHunk = hunks.at(-1);
    if (added && lastHunk?.after === "") lastHunk.after = value;
    else hunks.push({ before: added ? "" : value, after: removed ? "" : value });
  }
  return hunks;
}

/**
 * Returns the changes that turn `before` into `after`, with offsets in `before`.
 *
 * Equal lines are untouched, so they keep their breakpoints and the cursor. A changed line is replaced whole,
 * so that undoing an earlier edit cannot delete a part of it.
 */
export function computeChanges(before: string, after: string): TextChange[] {
  const changes: TextChange[] = [];
  let offset = 0;
  for (const hunk of compareLines(before, after)) {
    if (hunk.before !== hunk.after) {
      changes.push({ from: offset, to: offset + hunk.before.length, insert: hunk.after });
    }
    offset += hunk.before.length;
  }
  return changes;
}
