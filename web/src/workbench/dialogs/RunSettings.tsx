// The dialog for a file's assembler options and run options. Each change applies immediately.
import type { ComponentChildren } from "preact";
import { InlineMessage } from "../../components/Message";
import { AllModelSettings } from "../../components/models/ModelSettings";
import { Select } from "../../components/Select";
import { SpeedSelect } from "../../components/SpeedSelect";
import { TextField } from "../../components/TextField";
import { findMachineForFile, MACHINES } from "../../machines";
import type { Machine } from "../../runtime/protocol";
import type { WorkFile } from "../../workspace/file";
import { workspace } from "../../workspace/workspace";
import { Dialog } from "../notices";
import { activeSession } from "../state";

const createOptions = (names: string[]) => Object.fromEntries(names.map((name) => [name, name]));

function Setting({
  name,
  description,
  children,
}: {
  name: string;
  description: string;
  children: ComponentChildren;
}) {
  return (
    <div class="setting">
      <div>
        <strong>{name}</strong>
        <p class="muted">
          <InlineMessage text={description} />
        </p>
      </div>
      {children}
    </div>
  );
}

export function RunSettings({ file }: { file: WorkFile }) {
  const machine = file.machine.value;
  const settings = file.settings.value;
  const getFieldProps = (name: "set" | "input" | "seed" | "maxSteps" | "arguments") => ({
    value: settings[name],
    onInput: (text: string) => file.updateSettings({ [name]: text }),
  });
  const renderCheckbox = (label: string, name: "sanitize" | "allowFiles" | "isTrusted" | "checkCalls") => (
    <input
      type="checkbox"
      aria-label={label}
      checked={settings[name]}
      onChange={() => file.updateSettings({ [name]: !settings[name] })}
    />
  );
  const lastSeed = activeSession.value?.file === file && activeSession.value.seed.value;
  return (
    <Dialog title={`Settings for ${file.name}`}>
      <Setting
        name="Machine"
        description="The file's extension or content selects the machine, unless you choose another."
      >
        <Select
          label="Machine"
          value={machine?.name ?? ""}
          options={{
            ...(!findMachineForFile(file.name) && { "": "None" }),
            ...Object.fromEntries(MACHINES.map(({ name, title }) => [name, title])),
          }}
          onChange={(name) => file.chooseMachine(name)}
        />
      </Setting>
      {machine && (
        <>
          {machine.rules.length > 0 && <DialectSettings file={file} machine={machine} />}
          {machine.hasRegisters && (
            <Setting
              name="Starting values"
              description="One register on each line. A value may be a calculation, such as `2^46*3`."
            >
              <TextField
                label="Starting values"
                rows={2}
                placeholder="such as r1 = 6"
                {...getFieldProps("set")}
              />
            </Setting>
          )}
          {machine.readsInput && (
            <Setting name="Input" description="Every run reads this first, and then asks in the console.">
              <TextField label="Prepared input" rows={2} {...getFieldProps("input")} />
            </Setting>
          )}
          {machine.isByteAddressed && (
            <Setting
              name="Arguments"
              description="The program's command line. Quotes keep spaces in one argument."
            >
              <TextField label="Arguments" placeholder="none" {...getFieldProps("arguments")} />
            </Setting>
          )}
          <Setting
            name="Speed"
            description="Slows a run down, for a program that keeps time with delay loops."
          >
            <SpeedSelect file={file} />
          </Setting>
          <Setting
            name="Seed"
            description={`Makes random numbers and uninitialized values the same in every run.${lastSeed ? ` The last run had \`${lastSeed}\`.` : ""}`}
          >
            <TextField label="Seed" placeholder="new each run" {...getFieldProps("seed")} />
          </Setting>
          <Setting name="Step limit" description="A run stops after exactly this number of steps.">
            <TextField label="Step limit" placeholder="none" {...getFieldProps("maxSteps")} />
          </Setting>
          {machine.hasFileAccess && (
            <Setting
              name="Files"
              description="Lets the program read and write the files in its directory. What it writes appears in Files."
            >
              {renderCheckbox("Allow files", "allowFiles")}
            </Setting>
          )}
          {machine.hasFileAccess && workspace.isDirectoryServed && file.backend.kind === "browser" && (
            <Setting
              name="Write to disk"
              description="Saves what the program writes in the served directory. Select this only if you trust the program."
            >
              {renderCheckbox("Write to disk", "isTrusted")}
            </Setting>
          )}
          {machine.hasMemory && (
            <Setting
              name="Sanitizer"
              description={`${machine.isByteAddressed ? "Warns" : "Pauses"} when an uninitialized value is printed, or decides a branch or an address.`}
            >
              {renderCheckbox("Sanitizer", "sanitize")}
            </Setting>
          )}
          {machine.isByteAddressed && (
            <Setting name="Check calls" description="Stops when a function breaks the calling convention.">
              {renderCheckbox("Check calls", "checkCalls")}
            </Setting>
          )}
          {machine.hasModels && <AllModelSettings file={file} />}
        </>
      )}
    </Dialog>
  );
}

function DialectSettings({ file, machine }: { file: WorkFile; machine: Machine }) {
  const { dialect, rules, quirks } = file.settings.value;
  return (
    <>
      <Setting name="Dialect" description="Accept only what your course's tool accepts.">
        <Select
          label="Dialect"
          value={dialect}
          options={{ "": "Any", ...createOptions(Object.keys(machine.dialects)) }}
          onChange={(name) => file.updateSettings({ dialect: name, rules: {} })}
        />
      </Setting>
      <details>
        <summary>Individual rules and quirks</summary>
        {machine.rules.map(({ name, settings, manual }) => (
          <Setting name={name} description={manual}>
            <Select
              label={name}
              value={rules[name] ?? machine.dialects[dialect]?.[name] ?? settings[0] ?? ""}
              options={createOptions(settings)}
              onChange={(setting) => file.updateSettings({ rules: { ...rules, [name]: setting } })}
            />
          </Setting>
        ))}
        {machine.quirks.map((name) => (
          <Setting name={name} description="Reproduce this bug of another tool.">
            <input
              type="checkbox"
              aria-label={name}
              checked={quirks.includes(name)}
              onChange={({ currentTarget: { checked } }) =>
                file.updateSettings({
                  quirks: checked ? [...quirks, name] : quirks.filter((quirk) => quirk !== name),
                })
              }
            />
          </Setting>
        ))}
      </details>
    </>
  );
}
