import { closeDialog, Dialog, runAction } from "../notices";
import { type Command, formatShortcut } from "../shortcuts";

/** Lists `commands` with their shortcuts. On a phone, some commands are available only here. */
export function Commands({ commands }: { commands: Command[] }) {
  return (
    <Dialog title="Commands and keys">
      <ul class="list">
        {commands.map((command) => (
          <li>
            <button
              type="button"
              class="entry"
              disabled={command.isEnabled?.() === false}
              onClick={() => {
                closeDialog();
                runAction(command.execute);
              }}
            >
              <span class="truncated">{command.label}</span>
              {command.shortcut && <kbd>{formatShortcut(command)}</kbd>}
            </button>
          </li>
        ))}
      </ul>
      <p class="muted">
        In the editor, Tab indents. Press Escape and then Tab to leave it. Ctrl+Space completes, and Ctrl+F
        finds.
      </p>
    </Dialog>
  );
}
