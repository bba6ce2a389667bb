// A text field for code or numbers, with autocorrection disabled.
import type { Signal } from "@preact/signals";

type Props = {
  label: string;
  placeholder?: string;
  /** Without `rows`, the field has a single line. */
  rows?: number;
  autofocus?: boolean;
} & ({ value: Signal<string>; onInput?: never } | { value: string; onInput(value: string): void });

export function TextField({ label, value, onInput, ...rest }: Props) {
  const attributes = {
    ...rest,
    value: typeof value === "string" ? value : value.value,
    "aria-label": label,
    autocomplete: "off",
    autocapitalize: "off",
    autocorrect: "off",
    spellcheck: false,
    onInput({ currentTarget }: { currentTarget: { value: string } }) {
      if (typeof value === "string") onInput?.(currentTarget.value);
      else value.value = currentTarget.value;
    },
  } as const;
  return rest.rows ? <textarea {...attributes} /> : <input type="text" {...attributes} />;
}
