// Reads and changes the models' options in a file's settings. Each option is the text `key=value,...`, as on
// the command line, and Python validates it.
import type { WorkFile } from "../../workspace/file";

export const getModelTitle = (name: string) =>
  CATALOGUE.models.find((model) => model.name === name)?.title ?? name;

export const isModelOn = (file: WorkFile, name: string) => Object.hasOwn(file.settings.value.models, name);

/** Switches the model `name` of `file` on with `option`, or off if that is undefined. */
export function setModelOption(file: WorkFile, name: string, option: string | undefined): void {
  const { [name]: _, ...others } = file.settings.peek().models;
  file.updateSettings({ models: option === undefined ? others : { ...others, [name]: option } });
}

/** Returns the values in `option` by key. A value without a key is the kind of a predictor. */
export function splitOption(option: string): Record<string, string> {
  const items = option.split(",").filter((item) => item.trim());
  return Object.fromEntries(
    items.map((item) => (item.includes("=") ? item : `kind=${item}`).split("=").map((part) => part.trim())),
  );
}

/** Returns the option with `values`, without the empty ones. */
export function joinOption(values: Record<string, string>): string {
  return Object.entries(values)
    .filter(([, value]) => value.trim())
    .map(([key, value]) => `${key}=${value.replace(/[,=]/g, "").trim()}`)
    .join(",");
}
