// Keeps the keys that an embedded machine uses from triggering the shortcuts of the host page.
//
// Outside the shadow root, an event's target is the custom element, so the host page cannot tell that the
// user is typing. Unused keys still propagate: an arrow key changes slides after a click on Run.

const BUTTON_KEYS = ["Enter", " "];

function isUsedByMachine({ target, key, defaultPrevented }: KeyboardEvent): boolean {
  if (defaultPrevented) return true;
  if (!(target instanceof Element)) return false;
  if (target.closest(".cm-editor, input, textarea")) return true;
  return target.matches("button, summary") && BUTTON_KEYS.includes(key);
}

/** Stops the keyboard events that the machine in `root` uses from propagating to the host page. */
export function containKeyboardEvents(root: ShadowRoot): void {
  for (const type of ["keydown", "keypress", "keyup"]) {
    root.addEventListener(type, (event) => {
      if (event instanceof KeyboardEvent && isUsedByMachine(event)) event.stopPropagation();
    });
  }
}
