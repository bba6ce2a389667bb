// Keyboard shortcuts for commands.
import type { LucideIcon } from "lucide-preact";
import { dialog, runAction } from "./notices";

export interface Command {
  label: string;
  icon?: LucideIcon;
  /** Such as `Ctrl+Shift+F`. On Apple devices, Cmd replaces Ctrl. */
  shortcut?: string;
  isEnabled?(): boolean;
  execute(): unknown;
}

const isApple = /Mac|iP/.test(navigator.platform);

/** Returns the shortcut of a command as this platform spells it. */
export const formatShortcut = ({ shortcut }: Command) =>
  isApple ? shortcut?.replace("Ctrl", "Cmd") : shortcut;

/** Executes each of `commands` when its shortcut is pressed, except while a dialog is open. */
export function installShortcuts(commands: Command[]): void {
  const modifierProperty = isApple ? "metaKey" : "ctrlKey";
  function handleKeyDown(event: KeyboardEvent) {
    if (event.altKey || dialog.value || !event.key) return;
    const key = event.key.length === 1 ? event.key.toUpperCase() : event.key;
    const shortcut = `${event[modifierProperty] ? "Ctrl+" : ""}${event.shiftKey ? "Shift+" : ""}${key}`;
    const command = commands.find((candidate) => candidate.shortcut === shortcut);
    if (!command) return;
    event.preventDefault();
    event.stopPropagation();
    runAction(command.execute);
  }
  addEventListener("keydown", handleKeyDown, { capture: true });
}
