// The entry point `tickwork.js`. It is small: the editor loads when a page has a machine, and Python on first use.
import type { Session } from "../execution/session";

/** A browser does not retry a failed `import()` until the page is reloaded. */
const LOAD_ERROR_MESSAGE = "Tickwork could not be loaded. Check the connection, and reload the page.";

class TickworkMachine extends HTMLElement {
  private session?: Promise<Session | undefined>;

  connectedCallback() {
    this.session ??= Promise.all([import("./Machine"), waitForDocument()]).then(
      ([{ mountMachine }]) => mountMachine(this),
      () => this.showLoadError(),
    );
  }

  async disconnectedCallback() {
    (await this.session)?.pauseRun();
  }

  /** Shows the program as plain text, followed by the error message. */
  private showLoadError(): undefined {
    const source = document.createElement("pre");
    source.append(document.createElement("slot"));
    const message = Object.assign(document.createElement("p"), { role: "alert" });
    message.textContent = LOAD_ERROR_MESSAGE;
    this.attachShadow({ mode: "open" }).append(source, message);
  }
}

/** Waits until the document is parsed. Before that, an element's text may be incomplete. */
async function waitForDocument(): Promise<void> {
  if (document.readyState !== "loading") return;
  await new Promise((resolve) => document.addEventListener("DOMContentLoaded", resolve));
}

if (!customElements.get("tickwork-machine")) customElements.define("tickwork-machine", TickworkMachine);

/** Runs the register machine in `textarea`, and prepends its errors, trace and final registers to `output`. */
export async function run(textarea: HTMLTextAreaElement, output: HTMLElement): Promise<void> {
  const source = textarea.value;
  const container = prependContainer(output);
  const renderer = await importRenderer(container);
  await renderer?.renderRun(container, source);
}

/** Prepends the graph of the register machine in `textarea` to `output`. `height` is a CSS length. */
export async function plot(
  textarea: HTMLTextAreaElement,
  output: HTMLElement,
  height = "85vh",
): Promise<void> {
  const source = textarea.value;
  const container = prependContainer(output);
  const renderer = await importRenderer(container);
  await renderer?.renderPlot(container, source, height);
}

/** Imports the implementation of `run` and `plot`, or reports the failure in `container`. */
function importRenderer(container: HTMLElement) {
  return import("./compatibility").catch(() => {
    container.textContent = LOAD_ERROR_MESSAGE;
    return undefined;
  });
}

/** Adds a result's container to `output` synchronously, so that results appear in the order of the calls. */
function prependContainer(output: HTMLElement): HTMLElement {
  const container = Object.assign(document.createElement("div"), { textContent: "Loading…" });
  output.prepend(document.createElement("hr"), container);
  return container;
}
