// The branch predictor: each branch that has run, with its state, its recent outcomes and its accuracy.
import { Split } from "lucide-preact";
import type { BranchView } from "../../runtime/protocol";
import { sendRequest } from "../../runtime/python";
import { useQuery } from "../queries";
import { hasPausedRun, ModelFrame, type ModelViewProps } from "./ModelFrame";

export function PredictorView({ session, controls }: ModelViewProps) {
  const { value: view, errorMessage } = useQuery(() =>
    hasPausedRun(session) ? () => sendRequest("models.get_predictor_view", session.id) : undefined,
  ).value;
  return (
    <ModelFrame
      session={session}
      name="predictor"
      icon={Split}
      description="The predictor model shows the state, the recent outcomes and the accuracy of each branch."
      leadingControls={<strong class="model-heading">Branch predictor</strong>}
      controls={controls}
      errorMessage={errorMessage}
    >
      {view && (
        <>
          {view.branches.length ? (
            <ul class="branches">
              {view.branches.map((branch) => (
                <Branch branch={branch} />
              ))}
            </ul>
          ) : (
            <p class="muted">No conditional branch has run yet.</p>
          )}
          {view.omittedCount > 0 && (
            <p class="muted">{view.omittedCount} more, with fewer mispredictions, are not shown.</p>
          )}
        </>
      )}
    </ModelFrame>
  );
}

function Branch({ branch }: { branch: BranchView }) {
  const { text, line, state, outcomes, executions, mispredictions, accuracy, isNext } = branch;
  const outcomeNames = outcomes.map((isTaken) => (isTaken ? "taken" : "not taken"));
  return (
    <li aria-current={isNext || undefined}>
      <span>
        <code>{text}</code> {line !== null && <span class="muted">line {line}</span>}
      </span>
      <span>
        <span class="muted">State</span> {state}
      </span>
      <span class="outcomes" role="img" aria-label={`Recent outcomes: ${outcomeNames.join(", ")}`}>
        {outcomes.map((isTaken, index) => (
          <span class={isTaken ? "taken" : ""} title={outcomeNames[index]}>
            {isTaken ? "T" : "N"}
          </span>
        ))}
      </span>
      <span>
        <strong>{(100 * accuracy).toFixed(1)}%</strong>{" "}
        <span class="muted">
          correct, {mispredictions} of {executions} mispredicted
        </span>
      </span>
    </li>
  );
}
