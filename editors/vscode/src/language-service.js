// Runs the language server `tickwork lsp`, from when the first of Tickwork's documents is opened.

const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

class LanguageService {
  #installation;
  #client;
  // The latest start or restart. Each waits for the previous one.
  #transition;

  constructor(installation) {
    this.#installation = installation;
  }

  startIfNeeded() {
    if (vscode.workspace.textDocuments.some((document) => this.#installation.findMachine(document))) {
      this.#transition ??= this.#start();
    }
    return this.#transition;
  }

  restart() {
    this.#transition = this.#transition?.then(() => this.stop()).then(() => this.#start());
  }

  async stop() {
    if (this.#client?.isRunning()) await this.#client.stop();
  }

  async #start() {
    const dialect = vscode.workspace.getConfiguration("tickwork").get("dialect");
    const server = this.#installation.getCommandLine("lsp", "--dialect", dialect);
    // Other schemes are read-only views, such as the old side of a diff.
    const documentSelector = this.#installation.languageIds.flatMap((language) =>
      ["file", "untitled"].map((scheme) => ({ language, scheme })),
    );
    this.#client = new LanguageClient("tickwork", "Tickwork", server, { documentSelector });
    try {
      await this.#client.start();
    } catch {
      const message = `Cannot start "${server.command}". Install Tickwork, or set tickwork.command to its full path.`;
      vscode.window.showErrorMessage(message, "Open settings").then((selected) => {
        if (selected) vscode.commands.executeCommand("workbench.action.openSettings", "tickwork.command");
      });
    }
  }
}

module.exports = { LanguageService };
