// Shows both versions of a file that has changed on disk under unsaved edits.
import { useLayoutEffect, useRef } from "preact/hooks";
import { Button, type ButtonVariant } from "../../components/Button";
import { MessageParagraph } from "../../components/Message";
import { compareLines, type Hunk } from "../../editor/changes";
import { decodeContent, isBinary } from "../../workspace/content";
import type { WorkFile } from "../../workspace/file";
import { type ConflictChoice, workspace } from "../../workspace/workspace";
import { closeDialog, Dialog, runAction } from "../notices";

const toDisplayText = (content: string) =>
  isBinary(content) ? `(binary data, ${decodeContent(content).length} bytes)` : content;

function Version({ title, hunks, side }: { title: string; hunks: Hunk[]; side: keyof Hunk }) {
  const textElement = useRef<HTMLPreElement>(null);
  useLayoutEffect(() => textElement.current?.querySelector("mark")?.scrollIntoView({ block: "center" }), []);
  return (
    <section aria-label={title}>
      <h3>{title}</h3>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: The keyboard must be able to scroll it. */}
      <pre ref={textElement} tabIndex={0}>
        {hunks.map((hunk) => (hunk.before === hunk.after ? hunk[side] : <mark>{hunk[side]}</mark>))}
      </pre>
    </section>
  );
}

export function ConflictDialog({ file }: { file: WorkFile }) {
  const diskText = file.conflict.value?.diskText;
  const title = `Two versions of ${file.name}`;
  if (diskText === undefined) {
    return (
      <Dialog title={title}>
        <MessageParagraph text="The disk no longer has a conflicting version." />
      </Dialog>
    );
  }
  const hunks = compareLines(toDisplayText(file.text.value), toDisplayText(diskText));
  function renderChoice(label: string, choice: ConflictChoice, variant: ButtonVariant) {
    function applyChoice() {
      closeDialog();
      workspace.resolveConflict(file, choice);
    }
    return <Button label={label} variant={variant} onClick={() => runAction(applyChoice)} />;
  }
  return (
    <Dialog title={title} isWide>
      <div class="stack">
        <div class="versions">
          <Version title="Mine, in this page" hunks={hunks} side="before" />
          <Version title="On disk" hunks={hunks} side="after" />
        </div>
        <div class="row wrapping">
          {renderChoice("Keep both", "both", "primary")}
          {renderChoice("Keep mine", "mine", "outlined")}
          {renderChoice("Take the disk's", "disk", "outlined")}
        </div>
        <p class="muted">
          The lines that differ are marked. Keep both leaves the file on disk as it is, and saves your version
          under a new name. The other choices discard one version.
        </p>
      </div>
    </Dialog>
  );
}
