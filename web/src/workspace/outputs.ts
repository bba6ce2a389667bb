// Stores the files that a running program writes, without losing a text that the user wrote.
import type { FileChange } from "../runtime/protocol";
import type { WorkFile } from "./file";
import { addSuffix, findAvailableName, isValidName } from "./names";
import type { Workspace } from "./workspace";

/** Returns the 32-bit FNV-1a hash of the UTF-16 code units of `text`. */
function computeChecksum(text: string): string {
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++)
    hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return (hash >>> 0).toString(16);
}

/** Returns whether a program wrote `file`, and nobody has edited it since. */
const isGenerated = (file: WorkFile) =>
  file.settings.peek().outputChecksum === computeChecksum(file.text.peek());

/**
 * Stores `change`, which the program that consists of the files `sourceNames` has made.
 *
 * It goes to the served directory if every source is on disk or trusted, and otherwise stays in the browser.
 *
 * The output goes to a file of another name if its target is a source, or has changed since the run read it.
 * Any other target that the user wrote is copied to a backup first.
 */
export function storeOutput(workspace: Workspace, sourceNames: string[], change: FileChange): void {
  workspace.refreshFiles();
  const untrustedSource = sourceNames
    .map((name) => workspace.findFile(name))
    .find((file) => file?.backend.kind === "browser" && !file.settings.peek().isTrusted);
  const usesDisk = workspace.isDirectoryServed && !untrustedSource && isValidName(change.name);
  const backend = (usesDisk && workspace.disk) || workspace.browser;
  const canReplace = (file: WorkFile) =>
    file.text.peek() === change.previous &&
    !file.conflict.peek() &&
    (usesDisk || file.backend.kind === "browser");

  let name = change.name;
  const target = workspace.findFile(name);
  const isUnchanged = target?.text.peek() === change.content;
  const mustMoveToDisk = usesDisk && target?.backend.kind === "browser" && isGenerated(target);
  if (isUnchanged && !mustMoveToDisk) return;
  if (target && !(canReplace(target) && (isGenerated(target) || !target.machine.peek()))) {
    name = findAvailableName(addSuffix(name, "(program output)"), (candidate) => {
      const file = workspace.findFile(candidate);
      return !file || file.text.peek() === change.content || (canReplace(file) && isGenerated(file));
    });
    workspace.notice.value = {
      text: `The program may not replace \`${change.name}\`. What it wrote is in \`${name}\`.`,
    };
  } else if (target?.text.peek() && !isGenerated(target)) {
    const backup = workspace.copyFile(target, "(backup)");
    workspace.notice.value = {
      text: `The program has changed \`${name}\`. The previous version is in \`${backup.name}\`.`,
    };
  } else if (!target && untrustedSource && workspace.isDirectoryServed) {
    workspace.notice.value = {
      text: `\`${name}\` is saved in the browser only. If you trust \`${untrustedSource.name}\`, select "Write to disk" in its settings.`,
    };
  }

  const previousFile = workspace.findFile(name);
  if (usesDisk && previousFile?.backend.kind === "browser") workspace.browser.deleteFile(previousFile);
  const file = workspace.findFile(name) ?? backend.createFile({ name, text: change.content });
  file.editText(change.content);
  file.updateSettings({ outputChecksum: computeChecksum(change.content) });
}
