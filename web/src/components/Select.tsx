// A controlled <select> element.
interface Props<T extends string> {
  label: string;
  value: T;
  /** Maps each value to its label. */
  options: Partial<Record<T, string>>;
  onChange(value: T): void;
}

export function Select<T extends string>({ label, value, options, onChange }: Props<T>) {
  return (
    <select
      aria-label={label}
      value={value}
      onChange={({ currentTarget }) => {
        const selected = currentTarget.value as T;
        // Reset the element, because `onChange` may leave the `value` prop unchanged.
        currentTarget.value = value;
        onChange(selected);
      }}
    >
      {Object.entries<string | undefined>(options).map(([optionValue, text]) => (
        <option value={optionValue}>{text}</option>
      ))}
    </select>
  );
}
