// The console of a run: its transcript, its stop message, and the input prompt.
import { useSignal, useSignalEffect } from "@preact/signals";
import { CornerDownLeft } from "lucide-preact";
import type { RefObject } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { formatLocation } from "../execution/locations";
import type { Session } from "../execution/session";
import type { RunView } from "../runtime/protocol";
import { Button } from "./Button";
import { Form } from "./Form";
import { InlineMessage, MessageWithHint } from "./Message";
import { ProgramDialog } from "./ProgramDialog";

const MESSAGE_MARGIN_PX = 8;
/** Within this distance of its end, the transcript scrolls to follow new output. */
const SCROLL_END_TOLERANCE_PX = 30;

export function Console({ session }: { session: Session }) {
  const view = session.view.value;
  const errorMessages = [session.errorMessage.value, ...session.breakpointErrors.value].filter(Boolean);
  const isRunning = view?.status === "running";
  const scrollContainer = useRef<HTMLDivElement>(null);
  const isScrolledToEnd = useRef(true);
  // The prompt stays mounted between two reads, or a phone's keyboard would close and reopen.
  const showsPrompt = useRef(false);
  showsPrompt.current =
    session.isUpToDate.value &&
    !view?.dialog &&
    (view?.status === "waiting" || (isRunning && !view.usesKeyboard && showsPrompt.current));
  useLayoutEffect(() => {
    isScrolledToEnd.current ||= !view;
    // Scroll to the start of the stop message, which may be taller than the console.
    const message = scrollContainer.current?.querySelector<HTMLElement>(".stop-message");
    const top = message ? message.offsetTop - MESSAGE_MARGIN_PX : scrollContainer.current?.scrollHeight;
    if (isScrolledToEnd.current) scrollContainer.current?.scrollTo({ top });
  });
  return (
    <div class="console">
      <div
        ref={scrollContainer}
        class="transcript"
        role="log"
        aria-label="Output"
        aria-busy={isRunning}
        // biome-ignore lint/a11y/noNoninteractiveTabindex: The keyboard must be able to scroll it.
        tabIndex={0}
        onScroll={({ currentTarget: { scrollTop, scrollHeight, clientHeight } }) => {
          isScrolledToEnd.current = scrollHeight - scrollTop - clientHeight < SCROLL_END_TOLERANCE_PX;
        }}
      >
        <pre class="console-text">
          {view?.console.map(({ kind, text }) => (
            <span class={kind}>{kind === "note" ? <InlineMessage text={text} /> : text}</span>
          ))}
        </pre>
        {view && session.isUpToDate.value && <StopMessage view={view} />}
        {errorMessages.map((text) => (
          <pre class="stop-message fault">{text}</pre>
        ))}
      </div>
      {session.isUpToDate.value && view?.dialog && <ProgramDialog session={session} dialog={view.dialog} />}
      {showsPrompt.current && <InputPrompt session={session} nextFocus={scrollContainer} />}
    </div>
  );
}

function StopMessage({ view }: { view: RunView }) {
  if (!view.message || view.status === "waiting") return null;
  return (
    <div class={`stop-message ${view.status}`}>
      <div class="stop-summary">
        <MessageWithHint message={view.message} hint={view.hint} />
        <span class="stop-location">
          {view.status !== "halted" && view.location && `${formatLocation(view.location)} · `}
          {view.step} {view.step === "1" ? "step" : "steps"}
        </span>
      </div>
      {view.finalState && <pre class="final-state">{view.finalState}</pre>}
    </div>
  );
}

/** The input field. `nextFocus` receives the keyboard focus when the field is unmounted. */
function InputPrompt({ session, nextFocus }: { session: Session; nextFocus: RefObject<HTMLElement | null> }) {
  const inputText = useSignal("");
  const textArea = useRef<HTMLTextAreaElement>(null);
  useSignalEffect(() => {
    if (session.view.value?.status === "waiting") textArea.current?.focus({ preventScroll: true });
  });
  useLayoutEffect(() => {
    const element = textArea.current;
    return () => void (element?.matches(":focus") && nextFocus.current?.focus({ preventScroll: true }));
  }, [nextFocus]);
  function sendInput() {
    session.supplyInput(`${inputText.value}\n`);
    inputText.value = "";
  }
  return (
    <Form class="prompt" onSubmit={sendInput}>
      <textarea
        ref={textArea}
        rows={1}
        aria-label="Input"
        placeholder="The program waits for input"
        enterkeyhint="send"
        autocapitalize="off"
        spellcheck={false}
        value={inputText.value}
        onInput={({ currentTarget }) => {
          inputText.value = currentTarget.value;
        }}
        onKeyDown={(event) => {
          if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
          event.preventDefault();
          sendInput();
        }}
      />
      <Button label="Send" icon={CornerDownLeft} variant="icon" />
      <Button label="End input" onClick={() => session.supplyInput("")} />
    </Form>
  );
}
