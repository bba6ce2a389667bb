// A grid of named values. With `onSelect`, each cell is a button, and the arrow keys move the focus.
import type { ValueView } from "../runtime/protocol";

/** The minimum keeps columns stable while small numbers change. A value over the maximum gets its own row. */
const MIN_COLUMN_CHARACTERS = 12;
const MAX_COLUMN_CHARACTERS = 42;

/** Returns a cell's width in characters. An alias has a smaller font, and is truncated if it is long. */
const estimateWidth = ({ name, alias, text }: ValueView) =>
  name.length + Math.min(0.7 * (alias?.length ?? 0), 5) + text.length;

interface Props {
  label: string;
  values: ValueView[];
  onSelect?(value: ValueView): void;
}

export function ValueGrid({ label, values, onSelect }: Props) {
  const widths = values.map(estimateWidth).filter((width) => width <= MAX_COLUMN_CHARACTERS);
  const style = { "--width": Math.max(MIN_COLUMN_CHARACTERS, ...widths) };
  const Cell = onSelect ? "button" : "div";
  return (
    // biome-ignore lint/a11y/useSemanticElements: A fieldset cannot be a grid everywhere.
    <div class="values" role="group" aria-label={label} style={style} onKeyDown={moveFocus}>
      {values.map((value, index) => (
        <Cell
          class={`value${value.isChanged ? " changed" : ""}${value.isUninitialized ? " uninitialized" : ""}`}
          style={{ gridColumn: estimateWidth(value) > MAX_COLUMN_CHARACTERS ? "1 / -1" : undefined }}
          title={value.isUninitialized ? "Uninitialized" : undefined}
          tabIndex={onSelect && (index ? -1 : 0)}
          onClick={() => onSelect?.(value)}
        >
          <span class="value-name">{value.name}</span>{" "}
          {value.alias && <span class="value-alias">{value.alias} </span>}
          <span class="value-text">{value.text}</span>
          {value.isChanged && <span class="visually-hidden">, changed</span>}
          {value.isUninitialized && <span class="visually-hidden">, uninitialized</span>}
        </Cell>
      ))}
    </div>
  );
}

function moveFocus(event: KeyboardEvent & { currentTarget: HTMLElement }): void {
  const cells = [...event.currentTarget.children] as HTMLElement[];
  const columnCount = cells.filter((cell) => cell.offsetTop === cells[0]?.offsetTop).length;
  const indexDelta = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columnCount, ArrowDown: columnCount }[
    event.key
  ];
  if (!indexDelta) return;
  event.preventDefault();
  cells[cells.indexOf(event.target as HTMLElement) + indexDelta]?.focus();
}
