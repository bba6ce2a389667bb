// Starts the debug adapter `tickwork dap`, and supplies the launch configuration for the open file.

const vscode = require("vscode");

const DEBUG_TYPE = "tickwork";
const DEFAULT_CONFIGURATION = {
  type: DEBUG_TYPE,
  request: "launch",
  name: "Tickwork",
  program: "${file}",
  // The debug console shows the output, and takes the input.
  internalConsoleOptions: "openOnSessionStart",
};

/** Returns `configuration`, with the machine and the dialect that the editor uses for its program. */
function addEditorSettings(installation, configuration) {
  const document = vscode.workspace.textDocuments.find(
    ({ uri }) => uri.scheme === "file" && uri.fsPath === configuration.program,
  );
  const machine = configuration.machine ?? (document && installation.findMachine(document));
  return { machine, dialect: installation.findDialect(machine), ...configuration };
}

/** Starts a session for the file at `uri`, which defaults to that of the active editor. */
function startSession(uri, noDebug) {
  const configuration = { ...DEFAULT_CONFIGURATION, program: uri?.fsPath ?? DEFAULT_CONFIGURATION.program };
  return vscode.debug.startDebugging(uri && vscode.workspace.getWorkspaceFolder(uri), configuration, { noDebug });
}

/** Registers the debug type and its commands, and returns the subscriptions. */
function registerDebugger(installation) {
  return [
    vscode.debug.registerDebugAdapterDescriptorFactory(DEBUG_TYPE, {
      createDebugAdapterDescriptor() {
        const { command, args } = installation.getCommandLine("dap");
        return new vscode.DebugAdapterExecutable(command, args);
      },
    }),
    vscode.debug.registerDebugConfigurationProvider(DEBUG_TYPE, {
      provideDebugConfigurations: () => [DEFAULT_CONFIGURATION],
      // Without a launch.json, `configuration` is empty, except for `noDebug`.
      resolveDebugConfiguration: (_workspace, configuration) => ({ ...DEFAULT_CONFIGURATION, ...configuration }),
      resolveDebugConfigurationWithSubstitutedVariables: (workspace, configuration) =>
        addEditorSettings(installation, { cwd: workspace?.uri.fsPath, ...configuration }),
    }),
    vscode.commands.registerCommand("tickwork.runFile", (uri) => startSession(uri, true)),
    vscode.commands.registerCommand("tickwork.debugFile", (uri) => startSession(uri, false)),
  ];
}

module.exports = { registerDebugger };
