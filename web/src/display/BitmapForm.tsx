// The settings of the bitmap display, which are those of MARS.
import { Button } from "../components/Button";
import { joinOption, splitOption } from "../components/models/options";
import { Select } from "../components/Select";
import type { BitmapSettings, ResolvedBitmap } from "../runtime/protocol";
import type { WorkFile } from "../workspace/file";

const CELL_SIZES = [1, 2, 4, 8, 16, 32];
const DISPLAY_SIZES = [64, 128, 240, 256, 320, 512, 1024];

export function BitmapForm({ file, bitmap }: { file: WorkFile; bitmap: ResolvedBitmap }) {
  // Python resolves a change only later, so the file's own values take precedence over those of `bitmap`.
  const overrides = splitOption(file.settings.value.bitmap);
  const settings = Object.fromEntries(
    Object.entries(bitmap.settings).map(([name, value]) => [name, overrides[name] ?? String(value)]),
  ) as Record<keyof BitmapSettings, string>;
  const changeSetting = (name: keyof BitmapSettings, value: string) =>
    file.updateSettings({ bitmap: joinOption({ ...settings, [name]: value }) });
  const renderSelect = (label: string, name: keyof BitmapSettings, options: Record<string, string>) => (
    <div>
      <span aria-hidden>{label}</span>
      <Select
        label={label}
        value={settings[name]}
        options={{ [settings[name]]: settings[name], ...options }}
        onChange={(value) => changeSetting(name, value)}
      />
    </div>
  );
  const renderSize = (label: string, name: keyof BitmapSettings, sizes: number[]) =>
    renderSelect(label, name, Object.fromEntries(sizes.map((size) => [size, String(size)])));
  const formatAddress = (address: number) => `0x${address.toString(16).padStart(8, "0")}`;
  return (
    <div class="bitmap-form">
      {renderSize("Unit width", "cell_width", CELL_SIZES)}
      {renderSize("Unit height", "cell_height", CELL_SIZES)}
      {renderSize("Display width", "width", DISPLAY_SIZES)}
      {renderSize("Display height", "height", DISPLAY_SIZES)}
      <div>
        <span aria-hidden>Base address</span>
        <input
          type="text"
          aria-label="Base address"
          list="bitmap-bases"
          spellcheck={false}
          value={/^\d+$/.test(settings.base) ? formatAddress(Number(settings.base)) : settings.base}
          onChange={({ currentTarget }) => changeSetting("base", currentTarget.value)}
        />
        <datalist id="bitmap-bases">
          {Object.entries(bitmap.namedBases).map(([name, address]) => (
            <option value={formatAddress(address)}>{name}</option>
          ))}
        </datalist>
      </div>
      {renderSelect("Colors", "cell_bytes", { 4: "24 bits", 1: "8 bits" })}
      {file.settings.value.bitmap ? (
        <Button
          label={bitmap.isStated ? "Use the program's comment" : "Use the defaults"}
          variant="outlined"
          onClick={() => file.updateSettings({ bitmap: "" })}
        />
      ) : (
        bitmap.isStated && <p class="muted">These settings come from the program's comment.</p>
      )}
    </div>
  );
}
