// Transient notices, and the modal dialog, of which one at most is open.
import { signal } from "@preact/signals";
import { X } from "lucide-preact";
import type { ComponentChild, ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Button } from "../components/Button";
import { InlineMessage } from "../components/Message";
import { formatError } from "../runtime/python";

const NOTICE_TIMEOUT_MS = 8000;

const notice = signal<{ text: string; isError?: boolean }>();
export const dialog = signal<ComponentChild>();

/** Shows `text` until a timeout, or until it is dismissed if `isSticky` is set. */
export function showNotice(text: string, { isError = false, isSticky = false } = {}): void {
  const message = { text, isError };
  notice.value = message;
  if (!isSticky) setTimeout(() => notice.value === message && closeNotice(), NOTICE_TIMEOUT_MS);
}

/** Runs `action` for a button or a shortcut, and shows its error as a notice. */
export async function runAction(action: () => unknown): Promise<void> {
  try {
    await action();
  } catch (error) {
    showNotice(formatError(error), { isError: true, isSticky: true });
  }
}

function closeNotice(): void {
  notice.value = undefined;
}

export function showDialog(content: ComponentChild): void {
  dialog.value = content;
}

export function closeDialog(): void {
  // Closing it, rather than only removing it, restores the focus.
  document.querySelector("dialog")?.close();
  dialog.value = undefined;
}

export function Notice() {
  const message = notice.value;
  return (
    <div class="notices" role="status">
      {message && (
        <div class={message.isError ? "notice failure" : "notice"}>
          <span>
            <InlineMessage text={message.text} />
          </span>
          <Button label="Dismiss" icon={X} variant="icon" onClick={closeNotice} />
        </div>
      )}
    </div>
  );
}

export function Dialog({
  title,
  isWide,
  children,
}: {
  title: string;
  isWide?: boolean;
  children: ComponentChildren;
}) {
  const element = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    element.current?.showModal();
    element.current?.querySelector<HTMLInputElement>("input[autofocus]")?.select();
  }, []);
  return (
    <dialog
      ref={element}
      class={isWide ? "wide" : undefined}
      aria-labelledby="dialog-title"
      onCancel={closeDialog}
      onPointerDown={({ target }) => target === element.current && closeDialog()}
    >
      <header>
        <h2 id="dialog-title">{title}</h2>
        <Button label="Close" icon={X} variant="icon" onClick={closeDialog} />
      </header>
      <div class="dialog-body">{children}</div>
    </dialog>
  );
}
