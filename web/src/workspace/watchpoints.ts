// A file's watchpoints. The setting `watchpoints` has their expressions, and `watchpointOptions` the rest.
import type { Watchpoint } from "../runtime/protocol";
import type { WorkFile } from "./file";

/** Returns the watchpoints of `file`. One without stored options pauses at every change. */
export function listWatchpoints(file: WorkFile): Watchpoint[] {
  const { watchpoints, watchpointOptions } = file.settings.value;
  return watchpoints.map((expression) => ({
    expression,
    kind: "write",
    condition: "",
    ignoreCount: 0,
    ...watchpointOptions.find((options) => options.expression === expression),
  }));
}

/** Returns the stored options of the watchpoints of `file`, except those of `expression`. */
export const listOtherOptions = (file: WorkFile, expression: string) =>
  file.settings.value.watchpointOptions.filter((options) => options.expression !== expression);

/** Stores the options of `watchpoint`, which exists in `file`. */
export function updateWatchpoint(file: WorkFile, watchpoint: Watchpoint): void {
  file.updateSettings({ watchpointOptions: [...listOtherOptions(file, watchpoint.expression), watchpoint] });
}
