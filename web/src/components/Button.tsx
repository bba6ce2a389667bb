// The button that all toolbars and dialogs use.
import type { LucideIcon } from "lucide-preact";
import { useRef } from "preact/hooks";

/** The variant `icon` hides the label, and `responsive` shows it only in a wide window. */
export type ButtonVariant = "plain" | "primary" | "icon" | "responsive" | "outlined" | "danger";

interface Props {
  label: string;
  icon?: LucideIcon;
  variant?: ButtonVariant;
  shortcut?: string;
  disabled?: boolean;
  pressed?: boolean;
  /** A button without `onClick` submits its form. */
  onClick?: () => unknown;
}

export function Button({
  label,
  icon: Icon,
  variant = "plain",
  shortcut,
  disabled,
  pressed,
  onClick,
}: Props) {
  const clickedLabel = useRef(label);
  function handleClick(event: MouseEvent) {
    // If the first click of a double click turned Run into Pause, the second one was not meant for Pause.
    const isStrayClick = event.detail > 1 && label !== clickedLabel.current;
    if (disabled || isStrayClick) {
      event.preventDefault();
      return;
    }
    clickedLabel.current = label;
    onClick?.();
  }
  return (
    <button
      type={onClick ? "button" : "submit"}
      class={`button ${variant}`}
      title={shortcut ? `${label} (${shortcut})` : Icon && label}
      aria-label={label}
      aria-pressed={pressed}
      // The `disabled` attribute would drop the keyboard focus.
      aria-disabled={disabled}
      onClick={handleClick}
    >
      {Icon && <Icon size={16} aria-hidden />}
      {variant !== "icon" && <span>{label}</span>}
    </button>
  );
}
