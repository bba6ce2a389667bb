// Maps breakpoints through a change of the text, so that each stays with its line.
import type { ChangeDesc, Line, Text } from "@codemirror/state";
import type { Breakpoint } from "../runtime/protocol";

/** A replaced range of the old document, and its replacement in the new one. */
interface Replacement {
  oldFrom: number;
  oldTo: number;
  newFrom: number;
  newTo: number;
}

/** Returns the text by which a line is recognized after it has been moved or reformatted. */
export const getLineKey = ({ text }: Line) => text.replace(/\s+/g, "");

const getContentStart = ({ from, text }: Line) => from + text.search(/\S|$/);

/** Returns the one of `lineNumbers` that is nearest to `expectedLine` and has the text `key` in `doc`. */
export function findNearestLine(doc: Text, lineNumbers: number[], key: string, expectedLine: number) {
  return lineNumbers
    .filter((lineNumber) => getLineKey(doc.line(lineNumber)) === key)
    .sort((left, right) => Math.abs(left - expectedLine) - Math.abs(right - expectedLine))[0];
}

/** Returns the numbers of the lines of `doc` whose whole content lies in the new range of `replacement`. */
function listInsertedLines(doc: Text, { newFrom, newTo }: Replacement): number[] {
  const lineNumbers = [];
  const lastLine = doc.lineAt(newTo).number;
  for (let lineNumber = doc.lineAt(newFrom).number; lineNumber <= lastLine; lineNumber++) {
    const line = doc.line(lineNumber);
    if (getContentStart(line) >= newFrom && line.to <= newTo) lineNumbers.push(lineNumber);
  }
  return lineNumbers;
}

/**
 * Returns `breakpoints` of `oldDoc` as they are in `newDoc`, which results from `changes`.
 *
 * An editor moves a line by deleting it and inserting it elsewhere. So the breakpoint of a deleted line goes to
 * an inserted line with the same text. If there is none, it is dropped, unless the line was replaced in place.
 */
export function mapBreakpoints(breakpoints: Breakpoint[], changes: ChangeDesc, oldDoc: Text, newDoc: Text) {
  const replacements: Replacement[] = [];
  changes.iterChangedRanges((oldFrom, oldTo, newFrom, newTo) => {
    replacements.push({ oldFrom, oldTo, newFrom, newTo });
  });
  let insertedLines: number[] | undefined;

  function mapLine(line: Line): number | undefined {
    const start = getContentStart(line);
    const replacement = replacements.find(({ oldFrom, oldTo }) => oldFrom <= start && line.to <= oldTo);
    if (!replacement || start === line.to) return newDoc.lineAt(changes.mapPos(start, 1)).number;

    const { oldFrom, oldTo, newFrom, newTo } = replacement;
    const lineShift = newDoc.lineAt(newFrom).number - oldDoc.lineAt(oldFrom).number;
    insertedLines ??= replacements.flatMap((inserted) => listInsertedLines(newDoc, inserted));
    const movedLine = findNearestLine(newDoc, insertedLines, getLineKey(line), line.number + lineShift);
    const isWithinLine = oldFrom >= line.from && oldTo <= line.to;
    const keepsLineCount = newDoc.lineAt(newTo).number - oldDoc.lineAt(oldTo).number === lineShift;
    return movedLine ?? (isWithinLine || keepsLineCount ? line.number + lineShift : undefined);
  }

  return normalizeBreakpoints(
    breakpoints.flatMap(({ line, ...options }) => {
      const newLine = line <= oldDoc.lines ? mapLine(oldDoc.line(line)) : undefined;
      return newLine === undefined ? [] : [{ line: newLine, ...options }];
    }),
  );
}

/** Returns `breakpoints` in line order, with only the last one of each line. */
export function normalizeBreakpoints(breakpoints: Breakpoint[]): Breakpoint[] {
  const byLine = new Map(breakpoints.map((breakpoint) => [breakpoint.line, breakpoint]));
  return [...byLine.values()].sort((left, right) => left.line - right.line);
}
