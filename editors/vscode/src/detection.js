// Sets the language of `.asm` and `.s` files. Other assemblers use these extensions too, so the manifest does
// not declare them, and `tickwork detect` classifies each file by its content.

const { execFile } = require("node:child_process");
const { basename, extname } = require("node:path");
const vscode = require("vscode");
const { getLanguageId } = require("./installation");

/** Returns the machine of the file at `path`, or an empty string if it is not one of Tickwork's programs. */
function detectMachine(installation, path) {
  const { command, args } = installation.getCommandLine("detect", path);
  return new Promise((resolve) => {
    execFile(command, args, { windowsHide: true }, (error, output) => resolve(error ? "" : output.trim()));
  });
}

/** Returns whether the setting `files.associations` assigns a language to `document`. */
function hasFileAssociation(document) {
  const patterns = Object.keys(vscode.workspace.getConfiguration("files", document).get("associations"));
  return patterns.some((pattern) =>
    vscode.languages.match({ pattern: basename(pattern) === pattern ? `**/${pattern}` : pattern }, document),
  );
}

/** Starts to detect the languages of documents, and returns the subscriptions. */
function registerLanguageDetection(installation) {
  // Selecting a language reopens a document. These had a language of ours, so any other is the user's choice.
  const recognizedUris = new Set();

  async function updateLanguage(document) {
    const uri = document.uri.toString();
    const isShared = installation.sharedExtensions.includes(extname(document.fileName).toLowerCase());
    if (document.uri.scheme !== "file" || !isShared) return;
    if (installation.findMachine(document)) recognizedUris.add(uri);
    if (recognizedUris.has(uri) || hasFileAssociation(document)) return;
    const machine = await detectMachine(installation, document.fileName);
    if (machine && !document.isClosed) {
      await vscode.languages.setTextDocumentLanguage(document, getLanguageId(machine));
    }
  }

  vscode.workspace.textDocuments.forEach(updateLanguage);
  return [
    vscode.workspace.onDidOpenTextDocument(updateLanguage),
    vscode.workspace.onDidSaveTextDocument(updateLanguage),
    vscode.workspace.onDidCloseTextDocument((document) => {
      if (document.isClosed) recognizedUris.delete(document.uri.toString());
    }),
  ];
}

module.exports = { registerLanguageDetection };
