// The workbench's editor for one file. It adds breakpoints, folding, search and navigation to the base
// editor.
import { indentLess, indentMore } from "@codemirror/commands";
import { foldGutter } from "@codemirror/language";
import { highlightSelectionMatches, searchKeymap } from "@codemirror/search";
import { countColumn, EditorState } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import { effect } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import { createAssistanceExtensions } from "../../editor/assistance";
import { createBaseExtensions, createKeymap, selectRange } from "../../editor/base";
import { bindFile, watchAnalysis, watchRun, watchText } from "../../editor/binding";
import { createBreakpointGutter, showBreakpoints } from "../../editor/breakpoints";
import { createDataHighlighter } from "../../editor/data-highlighting";
import { showStepCounts } from "../../editor/execution-markers";
import { filesVersion, sendRequest } from "../../runtime/python";
import type { WorkFile } from "../../workspace/file";
import { COMMANDS } from "../commands";
import { showBreakpointDialog } from "../dialogs/BreakpointOptions";
import { editor } from "../editor-commands";
import { runAction } from "../notices";
import { activeProgram, activeSession, analysis, profile, requestedLocation } from "../state";

const TAB_STOP = 4;

/** The undo history, cursor and scroll position of each file whose editor has been unmounted. */
const savedEditorStates = new WeakMap<
  WorkFile,
  { state: EditorState; scrollPosition: ReturnType<EditorView["scrollSnapshot"]> }
>();

/**
 * Inserts spaces up to the next tab stop, because assembly is written in columns. A selection is indented.
 */
function indentToTabStop(view: EditorView): boolean {
  const { doc, selection, readOnly } = view.state;
  if (readOnly || !selection.main.empty) return indentMore(view);
  const { from, text } = doc.lineAt(selection.main.head);
  const column = countColumn(text, TAB_STOP, selection.main.head - from);
  view.dispatch(view.state.replaceSelection(" ".repeat(TAB_STOP - (column % TAB_STOP))), {
    userEvent: "input",
  });
  return true;
}

/** Handles Ctrl+click, which goes to the definition of the clicked symbol. */
function goToClickedDefinition(
  { ctrlKey, metaKey, clientX: x, clientY: y }: MouseEvent,
  view: EditorView,
): boolean {
  const anchor = ctrlKey || metaKey ? view.posAtCoords({ x, y }) : null;
  if (anchor === null) return false;
  view.dispatch({ selection: { anchor } });
  runAction(COMMANDS.definition.execute);
  return true;
}

function createEditorState(file: WorkFile): EditorState {
  const isLibrary = file.backend.kind === "library";
  const gutter = createBreakpointGutter({
    onToggle: (line) => file.toggleBreakpoint(line),
    onEdit: (line) => showBreakpointDialog(file, line),
    onMove: (breakpoints) => file.updateSettings({ breakpoints }),
  });
  return EditorState.create({
    doc: file.text.peek(),
    extensions: [
      createBaseExtensions(`The text of ${file.name}`),
      bindFile(file),
      isLibrary
        ? EditorState.readOnly.of(true)
        : createAssistanceExtensions(document.getElementById("tooltips") ?? undefined),
      isLibrary || file.isData ? [] : gutter,
      createDataHighlighter(file.name),
      foldGutter({ openText: "▾", closedText: "▸" }),
      highlightSelectionMatches(),
      createKeymap([...searchKeymap, { key: "Tab", run: indentToTabStop, shift: indentLess }]),
      EditorView.domEventHandlers({ mousedown: goToClickedDefinition }),
      EditorView.contentAttributes.of({
        "aria-description": "Escape and then Tab leaves the editor. F1 lists the commands.",
      }),
    ],
  });
}

/** Returns the request that analyses `file` as a program or as the active program's memory file. */
function createAnalysisRequest(file: WorkFile) {
  // Reading the signal subscribes the query to every file change.
  filesVersion.value;
  if (file.isAwaitingDetection.value) return undefined;
  const fileDescriptor = file.descriptor.value;
  const programFile = activeProgram.value;
  if (fileDescriptor) {
    const { set } = file.settings.value;
    const requestAnalysis = () => sendRequest("editor.analyse_program", fileDescriptor, set);
    // A library is not a complete program, so its diagnostics would be spurious.
    return file.backend.kind === "library"
      ? async () => ({ ...(await requestAnalysis()), diagnostics: [] })
      : requestAnalysis;
  }
  const descriptor = programFile?.descriptor.value;
  const settings = programFile?.settings.value;
  const isMemory = descriptor && settings && programFile?.memoryName.value === file.name;
  return isMemory
    ? () => sendRequest("editor.analyse_memory_file", descriptor, file.name, settings.env)
    : undefined;
}

/** Makes `view` the editor of the active tab. Returns the functions that dispose of its subscriptions. */
function activateEditor(view: EditorView, file: WorkFile) {
  editor.value = view;
  analysis.value = {};
  return [
    watchRun(view, file, () => activeSession.value),
    effect(() => showBreakpoints(view, file.settings.value.breakpoints)),
    effect(() => showStepCounts(view, (file === activeProgram.value && profile.value?.lines) || {})),
    effect(() => {
      if (requestedLocation.value?.file !== file.name) return;
      selectRange(view, requestedLocation.value.range);
      requestedLocation.value = undefined;
    }),
    () => {
      savedEditorStates.set(file, { state: view.state, scrollPosition: view.scrollSnapshot() });
      if (editor.peek() === view) editor.value = undefined;
    },
  ];
}

/** `isMain` is set for the editor of the active tab, and not for the one in the Memory pane. */
export function FileEditor({ file, isMain }: { file: WorkFile; isMain?: boolean }) {
  const parent = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const { state = createEditorState(file), scrollPosition } = (isMain && savedEditorStates.get(file)) || {};
    const view = new EditorView({
      state,
      scrollTo: scrollPosition,
      parent: parent.current ?? undefined,
      root: document,
    });
    const disposers = [
      watchText(view, file),
      watchAnalysis(
        view,
        () => createAnalysisRequest(file),
        (result) => {
          if (isMain) analysis.value = result;
        },
      ),
      ...(isMain ? activateEditor(view, file) : []),
    ];
    return () => {
      for (const dispose of disposers) dispose();
      view.destroy();
    };
  }, [file, isMain]);
  return <div class="editor" ref={parent} />;
}
