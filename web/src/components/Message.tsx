// Renders messages in which `backticks` delimit code spans. A message is never parsed as HTML.

const CODE_SPAN = /`([^`\n]+)`/g;

/** Returns `text` with quotation marks in place of code spans, for labels that cannot contain markup. */
export const toPlainText = (text: string) => text.replace(CODE_SPAN, "“$1”");

export function InlineMessage({ text }: { text: string }) {
  return <>{text.split(CODE_SPAN).map((segment, index) => (index % 2 ? <code>{segment}</code> : segment))}</>;
}

export function MessageParagraph({ text }: { text: string }) {
  return (
    <p class="message">
      <InlineMessage text={text} />
    </p>
  );
}

/** A diagnostic's `message`, followed by its `hint`. */
export function MessageWithHint({ message, hint }: { message: string; hint?: string | null }) {
  return (
    <span class="message-with-hint">
      <span>
        <InlineMessage text={message} />
      </span>
      {hint && (
        <span class="hint">
          <InlineMessage text={hint} />
        </span>
      )}
    </span>
  );
}

/** An alert with the error `text`. It renders nothing if `text` is empty. */
export function ErrorMessage({ text }: { text: string | undefined }) {
  return text ? (
    <p class="message error-message" role="alert">
      <InlineMessage text={text} />
    </p>
  ) : null;
}
