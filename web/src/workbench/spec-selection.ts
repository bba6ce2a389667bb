// Decides which grading spec the Tests pane uses for a program. The selection survives a reload.
import { computed, effect, signal, untracked } from "@preact/signals";
import * as z from "valibot";
import { getDirectory } from "../workspace/names";
import { preferences } from "../workspace/storage";
import { workspace } from "../workspace/workspace";
import { activeProgram } from "./state";

const STORED_SELECTIONS = z.fallback(z.record(z.string(), z.string()), {});

/** Maps a directory to the spec that was last selected for its programs. */
const selections = signal(z.parse(STORED_SELECTIONS, preferences.get("specs")));

export const specNames = computed(() =>
  workspace.files.value.map(({ name }) => name).filter((name) => /\.toml$/i.test(name)),
);

/** Selects `specName` for the programs in the directory of the file `fileName`. */
export function selectSpec(fileName: string, specName: string): void {
  selections.value = { ...selections.peek(), [getDirectory(fileName)]: specName };
  preferences.set("specs", selections.peek());
}

/** Returns the spec for `programName`: that of the nearest enclosing directory that has one, or any spec. */
export function findSpec(programName: string): string | undefined {
  const names = specNames.value;
  for (let directory = getDirectory(programName); ; directory = getDirectory(directory.slice(0, -1))) {
    const selected = names.find((name) => name === selections.value[directory]);
    const specName = selected ?? names.findLast((name) => getDirectory(name) === directory);
    if (specName || !directory) return specName ?? names[0];
  }
}

/** From now on, selects each spec that is added or opened. Call this after the workspace has loaded. */
export function trackSpecSelection(): void {
  let previousNames = specNames.peek();
  let previousActiveName = workspace.active.peek()?.name;
  let addedNames: string[] = [];
  effect(() => {
    const names = specNames.value;
    const activeName = workspace.active.value?.name;
    untracked(() => {
      for (const name of names.filter((candidate) => !previousNames.includes(candidate))) {
        selectSpec(name, name);
        addedNames.push(name);
      }
      if (activeName !== previousActiveName) {
        if (activeName && names.includes(activeName)) {
          selectSpec(activeName, activeName);
          // A spec that is dropped alone is meant for the current program, whichever directory that is in.
          if (activeProgram.value && addedNames.includes(activeName))
            selectSpec(activeProgram.value.name, activeName);
        }
        addedNames = [];
      }
    });
    previousNames = names;
    previousActiveName = activeName;
  });
}
