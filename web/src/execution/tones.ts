// Plays the tones of a running program.
import { signal } from "@preact/signals";
import type { ToneView } from "../runtime/protocol";

/** Leaves room for several simultaneous tones at full volume. */
const MAX_GAIN = 0.15;
/** A tone that starts or ends at once would click. */
const ATTACK_SECONDS = 0.005;
const FINAL_GAIN = 0.001;

export const isSoundEnabled = signal(true);
let context: AudioContext | undefined;

export function playTone({ hertz, seconds, waveform, volume }: ToneView): void {
  if (!isSoundEnabled.peek() || !volume) return;
  context ??= new AudioContext();
  // Some browsers suspend the context until the user has interacted with the page.
  if (context.state === "suspended") context.resume();
  const start = context.currentTime;
  const end = start + ATTACK_SECONDS + seconds;
  const oscillator = new OscillatorNode(context, { frequency: hertz, type: waveform });
  const amplifier = new GainNode(context, { gain: 0 });
  amplifier.gain.setValueAtTime(0, start);
  amplifier.gain.linearRampToValueAtTime(MAX_GAIN * volume, start + ATTACK_SECONDS);
  amplifier.gain.linearRampToValueAtTime((MAX_GAIN * volume) / 2, end - seconds / 4);
  amplifier.gain.exponentialRampToValueAtTime(FINAL_GAIN, end);
  oscillator.connect(amplifier).connect(context.destination);
  oscillator.start(start);
  oscillator.stop(end);
}
