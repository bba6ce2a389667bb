// The VS Code extension, which is a client of `tickwork lsp` and `tickwork dap`.

const vscode = require("vscode");
const { registerDebugger } = require("./debugger");
const { registerLanguageDetection } = require("./detection");
const { Installation } = require("./installation");
const { LanguageService } = require("./language-service");

let languageService;

exports.activate = (context) => {
  const installation = new Installation(context.extensionPath);
  languageService = new LanguageService(installation);
  context.subscriptions.push(
    ...registerDebugger(installation),
    ...registerLanguageDetection(installation),
    vscode.workspace.onDidOpenTextDocument(() => languageService.startIfNeeded()),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("tickwork")) languageService.restart();
    }),
  );
  return languageService.startIfNeeded();
};

exports.deactivate = () => languageService.stop();
