// The Console pane.
import { FlaskConical, SquareTerminal } from "lucide-preact";
import { Button } from "../../components/Button";
import { Console } from "../../components/Console";
import { EmptyState } from "../../components/EmptyState";
import { COMMANDS } from "../commands";
import { formatShortcut } from "../shortcuts";
import { activeSession } from "../state";

export function Output() {
  const session = activeSession.value;
  const test = session?.test.value;
  const hasNoOutput =
    !session || (!session.view.value && !session.errorMessage.value && session.activity.value === "idle");
  function leaveTestCase() {
    session?.resetRun();
    if (session) session.test.value = undefined;
  }
  return (
    <>
      {test && (
        <div class="toolbar highlighted">
          <FlaskConical size={14} aria-hidden />
          <span class="truncated">
            Runs start as <strong>{test.name}</strong>
          </span>
          <Button label="Leave the case" onClick={leaveTestCase} />
        </div>
      )}
      {hasNoOutput ? (
        <EmptyState
          icon={SquareTerminal}
          text={`Press Run or \`${formatShortcut(COMMANDS.run)}\`. The program's output appears here.`}
        />
      ) : (
        <Console key={session.id} session={session} />
      )}
    </>
  );
}
