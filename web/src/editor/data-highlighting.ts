// Syntax highlighting for memory files and grading specs, which are JSON or TOML.
import { StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { json } from "@codemirror/legacy-modes/mode/javascript";
import { toml } from "@codemirror/legacy-modes/mode/toml";
import type { Extension } from "@codemirror/state";
import { tagHighlighter, tags } from "@lezer/highlight";

const highlights = tagHighlighter([
  { tag: tags.comment, class: "token-comment" },
  { tag: tags.string, class: "token-string" },
  { tag: tags.number, class: "token-number" },
  { tag: tags.atom, class: "token-keyword" },
  { tag: tags.propertyName, class: "token-instruction" },
]);

export function createDataHighlighter(name: string): Extension {
  const mode = /\.json$/i.test(name) ? json : /\.(toml|mem)$/i.test(name) ? toml : undefined;
  return mode ? [StreamLanguage.define(mode), syntaxHighlighting(highlights)] : [];
}
