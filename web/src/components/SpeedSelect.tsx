// The control for the speed at which Run executes a program.
import type { WorkFile } from "../workspace/file";
import { MARS_STEPS_PER_SECOND } from "../workspace/settings";
import { Select } from "./Select";

const SPEEDS = [1, 10, 100, 1e3, 1e4, 1e5, 1e6, 3e6, MARS_STEPS_PER_SECOND, 1e8];
const compactNumbers = new Intl.NumberFormat("en", { notation: "compact" });

function formatSpeed(speed: number): string {
  if (!speed) return "Unlimited speed";
  const rate = `${compactNumbers.format(speed)} ${speed === 1 ? "step" : "steps"}/s`;
  return speed === MARS_STEPS_PER_SECOND ? `MARS: ${rate}` : rate;
}

export function SpeedSelect({ file }: { file: WorkFile }) {
  const { speed } = file.settings.value;
  return (
    <Select
      label="Speed"
      value={String(speed)}
      options={Object.fromEntries([0, ...SPEEDS, speed].map((choice) => [choice, formatSpeed(choice)]))}
      onChange={(choice) => file.updateSettings({ speed: Number(choice) })}
    />
  );
}
