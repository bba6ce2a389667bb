// The machines. Python declares their capabilities, and the build inlines them as `CATALOGUE`.
import type { Machine } from "./runtime/protocol";

export const MACHINES: Machine[] = [...CATALOGUE.machines, ...PLUGINS.machines];

/** The machine that a pane describes when no program is open. */
export const DEFAULT_MACHINE = MACHINES[0] as Machine;

export function findMachineByName(name: string | null | undefined): Machine | undefined {
  return MACHINES.find((machine) => machine.name === name?.toLowerCase());
}

/**
 * Returns the machine that the extension of `fileName` selects. A final `.txt`, which Notepad adds, is
 * ignored.
 */
export function findMachineForFile(fileName: string): Machine | undefined {
  const name = fileName.toLowerCase().replace(/\.txt$/, "");
  return (
    MACHINES.find(({ extensions }) =>
      extensions.some((extension) => name.endsWith(extension.toLowerCase())),
    ) ?? findMachineByName(findDefaultMachineName(fileName))
  );
}

/** Returns the provisional machine of the file `fileName`, if its content selects the machine. */
export function findDefaultMachineName(fileName: string): string | undefined {
  const extension = fileName.slice(fileName.lastIndexOf(".")).toLowerCase();
  return extension.startsWith(".") ? CATALOGUE.sharedExtensions[extension] : undefined;
}
