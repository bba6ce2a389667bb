import type { LucideIcon } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { MessageParagraph } from "./Message";

/** The placeholder that a pane shows while it has no content. */
export function EmptyState({
  icon: Icon,
  text,
  children,
}: {
  icon: LucideIcon;
  text: string;
  children?: ComponentChildren;
}) {
  return (
    <div class="empty">
      <Icon size={22} aria-hidden />
      <MessageParagraph text={text} />
      {children}
    </div>
  );
}
