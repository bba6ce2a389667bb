// The panes other than the editor. Their ids are stored in layouts, and so must not change.
import type { PaneDefinition } from "../dock";
import { activeProgram } from "../state";
import { Breakpoints } from "./Breakpoints";
import { DisplayPane } from "./Display";
import { GoedelCoder } from "./GoedelCoder";
import { Graph, Lexer } from "./Graph";
import { ListingPane } from "./Listing";
import { Memory } from "./Memory";
import { Cache, hasModels, Pipeline, Predictor } from "./Models";
import { Output } from "./Output";
import { ProblemCount, Problems } from "./Problems";
import { Reference } from "./Reference";
import { Stack } from "./Stack";
import { State } from "./State";
import { Tests } from "./Tests";

export const PANES: Record<string, PaneDefinition> = {
  console: { title: "Console", defaultGroup: "console", Pane: Output },
  state: { title: "State", defaultGroup: "state", Pane: State },
  problems: { title: "Problems", defaultGroup: "console", Pane: Problems, Badge: ProblemCount },
  graph: { title: "Graph", defaultGroup: "graph", Pane: Graph },
  memory: { title: "Memory", defaultGroup: "state", Pane: Memory },
  stack: {
    title: "Stack",
    defaultGroup: "state",
    Pane: Stack,
    isAvailable: () => activeProgram.value?.machine.value?.isByteAddressed,
  },
  breakpoints: { title: "Breakpoints", defaultGroup: "state", Pane: Breakpoints },
  tests: { title: "Tests", defaultGroup: "console", Pane: Tests },
  display: {
    title: "Display",
    defaultGroup: "graph",
    Pane: DisplayPane,
    isAvailable: () => activeProgram.value?.machine.value?.isByteAddressed,
  },
  pipeline: { title: "Pipeline", defaultGroup: "graph", Pane: Pipeline, isAvailable: hasModels },
  cache: { title: "Cache", defaultGroup: "graph", Pane: Cache, isAvailable: hasModels },
  predictor: { title: "Predictor", defaultGroup: "state", Pane: Predictor, isAvailable: hasModels },
  listing: { title: "Listing", defaultGroup: "graph", Pane: ListingPane },
  reference: { title: "Reference", defaultGroup: "graph", Pane: Reference },
  coder: { title: "Gödel", defaultGroup: "graph", Pane: GoedelCoder },
  lexer: { title: "Lexer", defaultGroup: "graph", Pane: Lexer },
};
