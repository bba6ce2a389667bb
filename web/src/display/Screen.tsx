// The picture and the text display. A running program gets the keys; in a paused one they select a pixel.
import { useComputed, useSignal, useSignalEffect } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Session } from "../execution/session";
import type { BitmapSettings } from "../runtime/protocol";
import { formatError, sendRequest } from "../runtime/python";
import { watchFrames } from "./frames";

interface Cell {
  column: number;
  row: number;
}

const CURSOR_MOVES: Record<string, [number, number]> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};
/** With Shift, an arrow key moves the cursor by this many cells. */
const LONG_MOVE_CELLS = 10;
const NAMED_KEYS = ["Enter", "Escape", "Backspace", "Delete", ...Object.keys(CURSOR_MOVES)];

const clampIndex = (index: number, count: number) => Math.max(0, Math.min(count - 1, Math.floor(index)));

export function Screen({ session, settings }: { session: Session; settings: BitmapSettings }) {
  const element = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const text = useSignal("");
  const cursor = useSignal<Cell>();
  const columnCount = settings.width / settings.cell_width;
  const rowCount = settings.height / settings.cell_height;
  const isPaused = session.isUpToDate.value && session.activity.value === "idle";
  // The serialized settings stay equal when a query returns them in a new object.
  const settingsJson = JSON.stringify(settings);
  useLayoutEffect(() => {
    if (!canvas.current) return;
    return watchFrames(session, JSON.parse(settingsJson), canvas.current, (rows) => {
      text.value = rows;
    });
  }, [session, settingsJson, text]);

  // Otherwise the keys that are meant for a game would edit its source.
  const readsKeys = useComputed(() => session.isResumed.value && session.view.value?.usesKeyboard);
  useSignalEffect(() => {
    if (readsKeys.value) element.current?.focus({ preventScroll: true });
  });

  const selectCell = (column: number, row: number): Cell =>
    (cursor.value = { column: clampIndex(column, columnCount), row: clampIndex(row, rowCount) });

  async function seekLastWrite({ column, row }: Cell) {
    try {
      const expression = await sendRequest("display.get_cell_expression", session.id, settings, column, row);
      session.executeCommand({ kind: "seek_last_write", expression });
    } catch (error) {
      session.errorMessage.value = formatError(error);
    }
  }

  function handleClick({ clientX, clientY }: MouseEvent) {
    if (!isPaused || !canvas.current) return;
    const { left, top, width, height } = canvas.current.getBoundingClientRect();
    seekLastWrite(
      selectCell(((clientX - left) / width) * columnCount, ((clientY - top) / height) * rowCount),
    );
  }

  function handleKeyDown(event: KeyboardEvent) {
    const { key } = event;
    const isShortcut =
      (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
    if (isShortcut || !(key.length === 1 || NAMED_KEYS.includes(key))) return;
    event.preventDefault();
    const move = CURSOR_MOVES[key];
    if (isPaused && move) {
      const { column, row } = cursor.value ?? { column: columnCount / 2, row: rowCount / 2 };
      const distance = event.shiftKey ? LONG_MOVE_CELLS : 1;
      selectCell(column + distance * move[0], row + distance * move[1]);
    } else if (isPaused && key === "Enter" && cursor.value) seekLastWrite(cursor.value);
    else session.pressKey(key, event.repeat);
  }

  const selected = isPaused ? cursor.value : undefined;
  return (
    <div
      ref={element}
      class="screen"
      role="application"
      aria-label="Display and keyboard"
      // biome-ignore lint/a11y/noNoninteractiveTabindex: It receives the program's keys.
      tabIndex={0}
      style={{ "--aspect-ratio": settings.width / settings.height }}
      onKeyDown={handleKeyDown}
    >
      {text.value && <pre class="text-display">{text.value}</pre>}
      <div class="bitmap-area">
        <div class={isPaused ? "bitmap paused" : "bitmap"}>
          <canvas ref={canvas} width={columnCount} height={rowCount} onClick={handleClick} />
          {selected && (
            <div
              class="bitmap-cursor"
              style={{
                left: `${(100 * selected.column) / columnCount}%`,
                top: `${(100 * selected.row) / rowCount}%`,
                width: `${100 / columnCount}%`,
                height: `${100 / rowCount}%`,
              }}
            />
          )}
        </div>
      </div>
      <span class="visually-hidden" aria-live="polite">
        {selected && `Column ${selected.column}, row ${selected.row}`}
      </span>
    </div>
  );
}
