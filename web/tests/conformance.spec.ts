// Runs the command line's conformance cases in the page.
import { join } from "node:path";
import { PROJECT_DIRECTORY, runInstalled } from "./servers";
import { expect, test, type Workbench } from "./workbench";

interface Case {
  name: string;
  file: string;
  source: string;
  /** The source's bytes, if it has an encoding of its own. */
  base64?: string;
  files?: Record<string, string>;
  args?: string[];
  stdin?: string;
  exit?: string;
  steps?: string;
  output?: string;
  reason?: string;
  result?: string;
  registers?: Record<string, string>;
  stack?: string[];
}

const READ_CASES_SCRIPT = `
import base64, json, sys, tomllib
suite = tomllib.load(open(sys.argv[1], "rb"))
cases = [{"file": suite["file"], **case} for case in suite["case"] if case.get("command", "run") == "run"]
for case in cases:
    if "encoding" in case:
        case["base64"] = base64.b64encode(case["source"].encode(case["encoding"])).decode()
print(json.dumps(json.loads(json.dumps(cases), parse_int=str)))`;
const STATUSES: Record<string, string> = { 0: "Halted", 1: "Fault", 4: "Limit reached" };

function createSettings({ args = [], stdin = "" }: Case) {
  const getOptionValues = (option: string) => args.filter((_, index) => args[index - 1] === option);
  const [memory, dialect, maxSteps] = ["--memory", "--dialect", "--max-steps"].map(
    (option) => getOptionValues(option)[0],
  );
  return {
    set: getOptionValues("--set").join("\n"),
    quirks: getOptionValues("--quirk"),
    memory,
    dialect,
    maxSteps,
    input: stdin,
    sanitize: false,
  };
}

async function loadCase(workbench: Workbench, testCase: Case, caseIndex: number) {
  if (testCase.base64) {
    const chooser = workbench.page.waitForEvent("filechooser");
    await workbench.page.keyboard.press("Control+o");
    const name = caseIndex + testCase.file;
    await (await chooser).setFiles({
      name,
      mimeType: "text/plain",
      buffer: Buffer.from(testCase.base64, "base64"),
    });
    await expect(workbench.editor).toHaveAccessibleName(`The text of ${name}`);
    return;
  }
  const otherFiles = Object.entries(testCase.files ?? {}).map(([name, text]) => ({
    name: `${caseIndex}/${name}`,
    text,
  }));
  await workbench.openFiles(
    { name: `${caseIndex}/${testCase.file}`, text: testCase.source, settings: createSettings(testCase) },
    ...otherFiles,
  );
}

async function checkCase(workbench: Workbench, testCase: Case) {
  const { page } = workbench;
  await workbench.clickButton("Run");
  await expect(page.locator(".stop-message, .prompt")).toBeVisible();
  if (await page.locator(".prompt").isVisible()) await workbench.clickButton("End input");
  await workbench.expectStatus(STATUSES[testCase.exit ?? 0] as string);
  if (testCase.reason)
    await expect(page.locator(".stop-message .message-with-hint > :first-child")).toHaveText(testCase.reason);
  if (testCase.output !== undefined) {
    expect((await page.locator(".console-text .output").allTextContents()).join("")).toBe(testCase.output);
  }
  // The page rounds longer counts.
  if (testCase.steps && testCase.steps.length <= 18)
    await expect(workbench.step).toHaveText(`Step ${BigInt(testCase.steps).toLocaleString("en")}`);
  if (testCase.result) {
    const finalState = (await page.locator(".final-state").allTextContents()).join("");
    expect(finalState.replace(/^result: "?|"$/g, "") || "null").toBe(testCase.result);
  }
  const expected = {
    ...testCase.registers,
    ...Object.fromEntries((testCase.stack ?? []).map((value, depth) => [`stack[${depth}]`, value])),
  };
  for (const [name, value] of Object.entries(expected)) {
    await workbench.getField("Expression").fill(name);
    await expect(page.locator(".pane-breakpoints output")).toHaveText([`= ${value}`], { timeout: 10_000 });
  }
}

for (const machine of ["ourmips", "register", "stack", "nip"]) {
  test(`${machine} passes its conformance cases`, async ({ workbench }) => {
    const cases: Case[] = JSON.parse(
      runInstalled(
        "python",
        "-c",
        READ_CASES_SCRIPT,
        join(PROJECT_DIRECTORY, `tests/machines/${machine}/conformance.toml`),
      ),
    );
    expect(cases.length).toBeGreaterThan(5);
    // The first listener enables interception asynchronously, which a key press could otherwise overtake.
    workbench.page.on("filechooser", () => {});
    await workbench.openFiles();
    await workbench.showPane("Breakpoints");
    for (const [caseIndex, testCase] of cases.entries()) {
      await test.step(testCase.name, async () => {
        await loadCase(workbench, testCase, caseIndex);
        await checkCase(workbench, testCase);
      });
    }
  });
}
