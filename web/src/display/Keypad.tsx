// The keyboard for a touch screen: a field that opens the device's own keyboard, and the keys of most games.
import { ArrowDown, ArrowLeft, ArrowRight, ArrowUp, CornerDownLeft, Space } from "lucide-preact";

const KEYS = [
  { key: "ArrowLeft", label: "Left", Icon: ArrowLeft },
  { key: "ArrowUp", label: "Up", Icon: ArrowUp },
  { key: "ArrowDown", label: "Down", Icon: ArrowDown },
  { key: "ArrowRight", label: "Right", Icon: ArrowRight },
  { key: " ", label: "Space", Icon: Space },
  { key: "Enter", label: "Enter", Icon: CornerDownLeft },
];

export function Keypad({ onKey }: { onKey(key: string): void }) {
  return (
    <div class="keypad">
      {KEYS.map(({ key, label, Icon }) => (
        <button
          type="button"
          class="button icon"
          aria-label={label}
          onPointerDown={() => onKey(key)}
          // A click without a pointer comes from a keyboard or a screen reader.
          onClick={({ detail }) => detail || onKey(key)}
        >
          <Icon size={18} aria-hidden />
        </button>
      ))}
      <input
        type="text"
        aria-label="Other keys"
        placeholder="abc"
        autocomplete="off"
        autocapitalize="off"
        spellcheck={false}
        onInput={({ currentTarget }) => {
          for (const character of currentTarget.value) onKey(character);
          currentTarget.value = "";
        }}
      />
    </div>
  );
}
