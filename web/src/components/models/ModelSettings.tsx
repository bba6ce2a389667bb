// The controls for one model's settings. A change applies immediately.
import { pythonStatus, sendRequest } from "../../runtime/python";
import type { WorkFile } from "../../workspace/file";
import { ErrorMessage } from "../Message";
import { useQuery } from "../queries";
import { Select } from "../Select";
import { getModelTitle, joinOption, setModelOption, splitOption } from "./options";

/** Returns the usage error of the models' options in `file`, if they have one. */
export function useOptionError(file: WorkFile): string | undefined {
  return useQuery(() => {
    const { models } = file.settings.value;
    // An embedded machine loads Python only on its first use.
    return pythonStatus.value === "ready" && Object.keys(models).length
      ? () => sendRequest("models.check_options", models)
      : undefined;
  }).value.errorMessage;
}

export function ModelSettings({ file, name }: { file: WorkFile; name: string }) {
  const title = getModelTitle(name);
  const option = file.settings.value.models[name];
  const values = splitOption(option ?? "");
  const setValue = (key: string, value: string) =>
    setModelOption(file, name, joinOption({ ...values, [key]: value }));
  const keys = option === undefined ? [] : CATALOGUE.models.find((model) => model.name === name)?.keys;
  return (
    <div class="model-settings">
      <label class="model-switch">
        <input
          type="checkbox"
          checked={option !== undefined}
          onChange={() => setModelOption(file, name, option === undefined ? "" : undefined)}
        />
        {title}
      </label>
      {keys?.map(({ name: key, defaultValue, choices }) => (
        // biome-ignore lint/a11y/noLabelWithoutControl: Both branches render a control.
        <label key={key}>
          <span class="muted">{key}</span>
          {choices.length ? (
            <Select
              label={`${title} ${key}`}
              value={values[key]?.toLowerCase() ?? defaultValue}
              options={Object.fromEntries(choices.map((choice) => [choice, choice]))}
              onChange={(value) => setValue(key, value)}
            />
          ) : (
            // The field is uncontrolled, because each change replays the run, and so waits for Enter or blur.
            <input
              type="text"
              aria-label={`${title} ${key}`}
              autocomplete="off"
              autocapitalize="off"
              spellcheck={false}
              placeholder={defaultValue}
              ref={(input) => {
                if (input && !input.matches(":focus")) input.value = values[key] ?? "";
              }}
              onChange={({ currentTarget }) => setValue(key, currentTarget.value)}
            />
          )}
        </label>
      ))}
    </div>
  );
}

export function AllModelSettings({ file }: { file: WorkFile }) {
  const errorMessage = useOptionError(file);
  return (
    <details>
      <summary>Pipeline, branch predictor and caches</summary>
      {CATALOGUE.models.map(({ name }) => (
        <ModelSettings file={file} name={name} />
      ))}
      <ErrorMessage text={errorMessage} />
    </details>
  );
}
