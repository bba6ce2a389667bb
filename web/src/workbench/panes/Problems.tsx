// The Problems pane, which lists the diagnostics of the active file with their quick fixes.
import { CircleCheck, CircleX, Info, TriangleAlert, Wrench } from "lucide-preact";
import { Button } from "../../components/Button";
import { EmptyState } from "../../components/EmptyState";
import { InlineMessage, MessageWithHint, toPlainText } from "../../components/Message";
import { applyEdits } from "../../editor/analysis";
import type { Diagnostic } from "../../runtime/protocol";
import { getBaseName } from "../../workspace/names";
import { workspace } from "../../workspace/workspace";
import { editor } from "../editor-commands";
import { analysis, revealLocation } from "../state";

const ICONS = { error: CircleX, warning: TriangleAlert, note: Info };

export function ProblemCount() {
  const { value, errorMessage } = analysis.value;
  const count = errorMessage ? 1 : value?.diagnostics.length;
  const hasErrors = errorMessage || value?.diagnostics.some(({ severity }) => severity === "error");
  return count ? <span class={hasErrors ? "badge error" : "badge warning"}>{count}</span> : null;
}

export function Problems() {
  const file = workspace.active.value;
  const { value, errorMessage } = analysis.value;
  if (errorMessage) return <EmptyState icon={CircleX} text={errorMessage} />;
  if (!file || !value)
    return <EmptyState icon={Info} text="A program's errors and warnings appear here as you type." />;
  if (!value.diagnostics.length)
    return <EmptyState icon={CircleCheck} text={`No problems in \`${getBaseName(file.name)}\`.`} />;
  return (
    <ul class="list scrolling">
      {value.diagnostics.map((diagnostic) => (
        <ProblemItem file={file.name} diagnostic={diagnostic} />
      ))}
    </ul>
  );
}

function ProblemItem({ file, diagnostic }: { file: string; diagnostic: Diagnostic }) {
  const { severity, range, related, fixes } = diagnostic;
  const Icon = ICONS[severity];
  const view = editor.value;
  const text = view?.state.doc;
  return (
    <li class="problem">
      <button type="button" class="entry" onClick={() => revealLocation({ file, range })}>
        <Icon class={severity} size={16} aria-label={severity} />
        <MessageWithHint {...diagnostic} />
        <span class="muted">line {range[0] + 1}</span>
      </button>
      {related.map((location) => (
        <button type="button" class="entry indented muted" onClick={() => revealLocation(location)}>
          <span class="truncated">
            <InlineMessage text={location.message} />
          </span>
          <span>line {location.range[0] + 1}</span>
        </button>
      ))}
      {fixes.length > 0 && (
        <div class="row wrapping indented">
          {fixes.map((fix) => (
            <Button
              label={toPlainText(fix.title)}
              icon={Wrench}
              variant="outlined"
              onClick={() => view && view.state.doc === text && applyEdits(view, [fix])}
            />
          ))}
        </div>
      )}
    </li>
  );
}
