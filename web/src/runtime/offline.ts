// Registers the service worker, which stores the site for use without a network.
import { pythonStatus } from "./python";

/** A page with no open file never starts Python. */
const MAX_DELAY_MS = 10_000;

/** Registers the worker once Python has started, so that their downloads do not compete. */
export async function enableOfflineUse(): Promise<void> {
  await new Promise<void>((resolve) => {
    setTimeout(resolve, MAX_DELAY_MS);
    pythonStatus.subscribe((status) => status === "ready" && resolve());
  });
  try {
    await navigator.serviceWorker.register("service-worker.js");
  } catch (error) {
    // Browsers have no service workers over plain HTTP, or where the user has blocked storage.
    console.info(`The site will not work offline: ${error}`);
  }
}
