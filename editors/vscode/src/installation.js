// The Tickwork installation that the extension runs. `tickwork vscode` describes it in installation.json.

const { existsSync, readFileSync } = require("node:fs");
const { join } = require("node:path");
const vscode = require("vscode");

const LANGUAGE_PREFIX = "tickwork-";

class Installation {
  #commandLine;
  #dialectsByMachine;

  /** Reads the installation's description from `extensionDirectory`. */
  constructor(extensionDirectory) {
    const description = JSON.parse(readFileSync(join(extensionDirectory, "installation.json"), "utf8"));
    // The extension may have been written on another computer, such as a lecturer's.
    this.#commandLine = existsSync(description.commandLine[0]) ? description.commandLine : ["tickwork"];
    this.#dialectsByMachine = description.dialects;
    this.sharedExtensions = description.sharedExtensions;
    this.languageIds = Object.keys(description.dialects).map(getLanguageId);
  }

  /** Returns the executable and the arguments that run Tickwork with `tickworkArguments`. */
  getCommandLine(...tickworkArguments) {
    const configuredCommand = vscode.workspace.getConfiguration("tickwork").get("command");
    const [command, ...args] = configuredCommand ? [configuredCommand] : this.#commandLine;
    return { command, args: [...args, ...tickworkArguments] };
  }

  /** Returns the machine of `document`, or undefined if its language is not one of Tickwork's. */
  findMachine({ languageId }) {
    return this.languageIds.includes(languageId) ? languageId.slice(LANGUAGE_PREFIX.length) : undefined;
  }

  /** Returns the setting `tickwork.dialect`, or undefined if `machine` has no such dialect. */
  findDialect(machine) {
    const dialect = vscode.workspace.getConfiguration("tickwork").get("dialect");
    return this.#dialectsByMachine[machine]?.includes(dialect) ? dialect : undefined;
  }
}

function getLanguageId(machine) {
  return LANGUAGE_PREFIX + machine;
}

module.exports = { Installation, getLanguageId };
