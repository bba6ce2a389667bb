// Defines the constants that the build inlines, so that the workspace's modules can be imported in Node.js.
import type { Catalogue } from "../../src/runtime/protocol";

const catalogue: Catalogue = {
  machines: [
    {
      name: "register",
      title: "Register machine",
      summary: "",
      extensions: [".rm"],
      starterProgram: "",
      exampleCondition: "",
      hasRegisters: true,
      hasMemory: false,
      isByteAddressed: false,
      hasFileAccess: false,
      hasModels: false,
      hasGoedelNumbers: true,
      readsInput: false,
      rules: [],
      dialects: {},
      quirks: [],
    },
  ],
  models: [],
  extensions: [".rm", ".json", ".mem", ".toml", ".txt"],
  sharedExtensions: {},
  auxiliaryExtensions: [],
  maxFileBytes: 2 ** 24,
  maxProjectFiles: 500,
  maxProjectBytes: 2 ** 25,
};
Object.assign(globalThis, { CATALOGUE: catalogue, PLUGINS: { machines: [] }, PYTHON_WORKER: "" });
