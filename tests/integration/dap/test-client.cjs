// Debugs examples/nip/sum.nip with Microsoft's test client, and prints all messages of the adapter as JSON.
const assert = require("node:assert/strict");
const { spawn } = require("node:child_process");
const { once } = require("node:events");

const [packageDirectory, command, program] = process.argv.slice(2);
const { DebugClient } = require(require.resolve("@vscode/debugadapter-testsupport", { paths: [packageDirectory] }));

async function debugProgram(client) {
  const thread = { threadId: 1 };
  await client.hitBreakpoint({ program, input: "10\n" }, { path: program, line: 19 });
  await Promise.all([client.nextRequest(thread), client.assertStoppedLocation("step", { line: 20 })]);
  assert.equal((await client.evaluateRequest({ expression: "total" })).body.result, "10");
  await Promise.all([client.stepBackRequest(thread), client.assertStoppedLocation("step", { line: 19 })]);
  const { stackFrames } = (await client.stackTraceRequest(thread)).body;
  const [{ variablesReference }] = (await client.scopesRequest({ frameId: stackFrames[0].id })).body.scopes;
  await client.setVariableRequest({ variablesReference, name: "total", value: "1000" });
  await client.setBreakpointsRequest({ source: { path: program }, breakpoints: [] });
  await Promise.all([
    client.continueRequest(thread),
    client.assertOutput("stdout", "1055\n"),
    client.waitForEvent("terminated"),
  ]);
  await client.disconnectRequest();
}

async function main() {
  const adapter = spawn(command, ["dap"], { stdio: ["pipe", "pipe", "inherit"] });
  const exit = once(adapter, "exit");
  const client = new DebugClient(command, "dap", "tickwork");
  client.defaultTimeout = 60_000;
  client.connect(adapter.stdout, adapter.stdin);
  const chunks = [];
  adapter.stdout.on("data", (chunk) => chunks.push(chunk));
  await debugProgram(client);
  assert.deepEqual(await exit, [0, null]);
  const bodies = Buffer.concat(chunks).toString().split(/Content-Length: \d+\r\n\r\n/);
  console.log(`[${bodies.slice(1).join(",")}]`);
}

main().then(() => process.exit());
