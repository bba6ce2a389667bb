// A file's settings. They come from storage and from links, so each invalid value falls back to its default.
import * as z from "valibot";

/** The speed of MARS, on which the delay loops of its programs depend. */
export const MARS_STEPS_PER_SECOND = 10_000_000;

const text = z.fallback(z.string(), "");
const count = z.pipe(z.number(), z.safeInteger(), z.minValue(0));
const createListSchema = <T extends z.GenericSchema>(item: T) => z.fallback(z.array(item), []);

const SETTINGS = z.object({
  /** Overrides the machine that the extension selects. */
  machine: text,
  dialect: text,
  rules: z.fallback(z.record(z.string(), z.string()), {}),
  quirks: createListSchema(z.string()),
  set: text,
  input: text,
  /** A memory file's name, relative to the program's directory. */
  memory: text,
  env: text,
  seed: text,
  maxSteps: text,
  sanitize: z.fallback(z.boolean(), true),
  allowFiles: z.fallback(z.boolean(), false),
  arguments: text,
  checkCalls: z.fallback(z.boolean(), false),
  /** The steps that Run executes in a second, or 0 for no limit. */
  speed: z.fallback(count, 0),
  /** Bitmap settings in the notation of `--bitmap`. They override those in the program's comments. */
  bitmap: text,
  /** The symbols of an executable at which a run pauses. */
  symbolBreakpoints: createListSchema(z.string()),
  /** The option text of each cache, predictor or pipeline model that is on, by its name. */
  models: z.fallback(z.record(z.string(), z.string()), {}),
  breakpoints: createListSchema(
    z.object({
      line: z.pipe(z.number(), z.safeInteger(), z.minValue(1)),
      condition: text,
      ignoreCount: z.optional(z.fallback(count, 0)),
      isTemporary: z.optional(z.fallback(z.boolean(), false)),
    }),
  ),
  watchpoints: createListSchema(z.string()),
  watchpointOptions: createListSchema(
    z.object({
      expression: z.string(),
      kind: z.fallback(z.picklist(["write", "read", "access"]), "write"),
      condition: text,
      ignoreCount: z.fallback(count, 0),
    }),
  ),
  /** The expressions that are shown at every step. Each may start with a format, as in `/4dw array`. */
  displays: createListSchema(z.string()),
  /** The checksum of the content that a program last wrote to this file. */
  outputChecksum: text,
  /** Whether this file in the browser may write to a served directory. A share link cannot set it. */
  isTrusted: z.fallback(z.boolean(), false),
});

export type Settings = z.InferOutput<typeof SETTINGS>;

export function readSettings(value?: unknown): Settings {
  return z.parse(SETTINGS, value && typeof value === "object" ? value : {});
}

/** Returns the `settings` that differ from their defaults. */
export function omitDefaults(settings: Settings): Partial<Settings> {
  const defaults: Record<string, unknown> = readSettings();
  const isChanged = ([name, value]: [string, unknown]) =>
    JSON.stringify(value) !== JSON.stringify(defaults[name]);
  return Object.fromEntries(Object.entries(settings).filter(isChanged));
}

/** Returns the `settings` that a share link carries. */
export function getSharedSettings(settings: Settings): Partial<Settings> {
  return omitDefaults({ ...settings, outputChecksum: "", isTrusted: false });
}
