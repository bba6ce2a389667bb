// Runs an exercise's cases on the program, and opens a case in the debugger.
import { signal } from "@preact/signals";
import {
  Bug,
  CircleCheck,
  CircleDashed,
  CircleX,
  FilePlus,
  FlaskConical,
  Pencil,
  Play,
  Square,
} from "lucide-preact";
import { Button } from "../../components/Button";
import { EmptyState } from "../../components/EmptyState";
import { Select } from "../../components/Select";
import type { Session } from "../../execution/session";
import type { CaseResult, PreparedSubmission, ProgramDescriptor } from "../../runtime/protocol";
import { filesVersion, formatError, restartIfUnresponsive, sendRequest } from "../../runtime/python";
import { getDirectory } from "../../workspace/names";
import { workspace } from "../../workspace/workspace";
import { showPane } from "../dock";
import { findSpec, selectSpec, specNames } from "../spec-selection";
import { activeSession } from "../state";

const SPEC_TEMPLATE = `# Each case is a new run of the program, with its input and expected output.
[[case]]
name = "six times seven"
input = "6 7"            # also: set = { r1 = 6 }
output = "42\\n"          # also: registers = { r0 = 42 }
`;

interface TestRun extends PreparedSubmission {
  session: Session;
  spec: string;
  /** The value of `filesVersion` when grading began. */
  version: number;
  caseResults: CaseResult[];
  isRunning: boolean;
  /** An error that prevented grading, such as an invalid spec. Unlike `rejectionReason`, it gives no score. */
  errorMessage: string;
}

const currentTestRun = signal<TestRun>();
let latestTestRunId = 0;

async function runTests(session: Session, descriptor: ProgramDescriptor, spec: string): Promise<void> {
  const testRunId = ++latestTestRunId;
  let state: TestRun = {
    session,
    spec,
    version: filesVersion.value,
    cases: [],
    maxPoints: 0,
    rejectionReason: "",
    warnings: [],
    errorMessage: "",
    caseResults: [],
    isRunning: true,
  };
  const updateState = (changes: Partial<TestRun>) => {
    state = { ...state, ...changes };
    if (testRunId === latestTestRunId) currentTestRun.value = state;
  };
  updateState({});
  try {
    updateState(await sendRequest("grader.prepare_submission", spec, descriptor));
    while (
      testRunId === latestTestRunId &&
      !state.rejectionReason &&
      state.caseResults.length < state.cases.length
    ) {
      updateState({
        caseResults: [
          ...state.caseResults,
          ...(await sendRequest("grader.grade_cases", state.caseResults.length)),
        ],
      });
    }
  } catch (error) {
    updateState({ errorMessage: formatError(error) });
  }
  updateState({ isRunning: false });
}

function stopTests(): void {
  latestTestRunId++;
  restartIfUnresponsive();
  currentTestRun.value = currentTestRun.value && { ...currentTestRun.value, isRunning: false };
}

function debugCase({ session, spec, cases }: TestRun, index: number): void {
  session.resetRun();
  session.test.value = { spec, index, name: cases[index] ?? "" };
  workspace.openFile(session.file);
  showPane("console");
  // The run stops at the fault, at the first wrong output or at the end. The user can step back from there.
  session.resumeRun();
}

export function Tests() {
  const session = activeSession.value;
  const descriptor = session?.file.descriptor.value;
  const specs = specNames.value;
  if (!session || !descriptor) return <EmptyState icon={FlaskConical} text="Open a program to test it." />;
  const spec = findSpec(descriptor.name);
  if (!spec) {
    const createSpec = () =>
      workspace.openFile(
        workspace.createFile({ name: `${getDirectory(descriptor.name)}spec.toml`, text: SPEC_TEMPLATE }),
      );
    return (
      <EmptyState
        icon={FlaskConical}
        text="Drop your exercise's `spec.toml` here, to try its cases before you submit."
      >
        <Button label="Write your own cases" icon={FilePlus} variant="outlined" onClick={createSpec} />
      </EmptyState>
    );
  }
  const testRun =
    currentTestRun.value?.session === session && currentTestRun.value.spec === spec
      ? currentTestRun.value
      : undefined;
  return (
    <>
      <div class="toolbar">
        {testRun?.isRunning ? (
          <Button label="Stop the tests" icon={Square} variant="outlined" onClick={stopTests} />
        ) : (
          <Button
            label="Run the tests"
            icon={Play}
            variant="outlined"
            onClick={() => runTests(session, descriptor, spec)}
          />
        )}
        <Select
          label="Spec"
          value={spec}
          options={Object.fromEntries(specs.map((name) => [name, name]))}
          onChange={(name) => selectSpec(descriptor.name, name)}
        />
        <Button
          label="Edit the spec"
          icon={Pencil}
          variant="icon"
          onClick={() => workspace.openFileByName(spec)}
        />
      </div>
      <output>
        <span>
          <code>{descriptor.name}</code> <span class="muted">against</span> <code>{spec}</code>
        </span>
        <span>{testRun && !testRun.errorMessage && testRun.cases.length > 0 && <Score {...testRun} />}</span>
      </output>
      {testRun ? (
        <Cases testRun={testRun} />
      ) : (
        <EmptyState icon={FlaskConical} text="The cases run exactly as they do in the grader." />
      )}
    </>
  );
}

function Score({ caseResults, cases, maxPoints, version }: TestRun) {
  const passed = caseResults.filter((caseResult) => caseResult.passed).length;
  const points = caseResults.reduce((sum, caseResult) => sum + caseResult.points, 0);
  const formatNumber = (value: number) => value.toLocaleString("en");
  return (
    <>
      <strong>
        {passed} of {cases.length} passed
      </strong>
      <span class="muted">
        , {formatNumber(points)} of {formatNumber(maxPoints)} points
        {version !== filesVersion.value && ", before your last edit"}
      </span>
    </>
  );
}

function Cases({ testRun }: { testRun: TestRun }) {
  const failure = testRun.errorMessage || testRun.rejectionReason;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: The keyboard must be able to scroll it.
    <section class="scrolling" aria-label="Cases" tabIndex={0}>
      {testRun.warnings.map((warning) => (
        <pre class="stop-message">{warning}</pre>
      ))}
      {failure && <pre class="stop-message fault">{failure}</pre>}
      <ul class="list">
        {(failure ? [] : testRun.cases).map((name, index) => {
          const caseResult = testRun.caseResults[index];
          const [Icon, label] = caseResult
            ? caseResult.passed
              ? [CircleCheck, "passed"]
              : [CircleX, "failed"]
            : [CircleDashed, "pending"];
          return (
            <li class="case">
              <div class="row">
                <Icon class={label} size={16} aria-label={label} />
                <span class="truncated">{name}</span>
                <Button
                  label={`Debug ${name}`}
                  icon={Bug}
                  variant="icon"
                  onClick={() => debugCase(testRun, index)}
                />
              </div>
              {caseResult?.message && <pre>{caseResult.message}</pre>}
            </li>
          );
        })}
      </ul>
    </section>
  );
}
