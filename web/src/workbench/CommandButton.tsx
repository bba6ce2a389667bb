// The button for a command.
import { Button, type ButtonVariant } from "../components/Button";
import { runAction } from "./notices";
import { type Command, formatShortcut } from "./shortcuts";

export function CommandButton({
  command,
  variant = "icon",
  ...overrides
}: { command: Command; variant?: ButtonVariant; pressed?: boolean } & Partial<Command>) {
  const { label, icon } = { ...command, ...overrides };
  return (
    <Button
      label={label}
      icon={icon}
      variant={variant}
      pressed={overrides.pressed}
      shortcut={formatShortcut(command)}
      disabled={command.isEnabled?.() === false}
      onClick={() => runAction(command.execute)}
    />
  );
}
