// Copies a run's bitmap and text display to the page, once for each frame that the browser draws.
import { effect, untracked } from "@preact/signals";
import type { Session } from "../execution/session";
import type { BitmapSettings } from "../runtime/protocol";
import { sendRequest } from "../runtime/python";

/** Keeps `canvas` up to date with the run of `session`. Returns the function that stops this. */
export function watchFrames(
  session: Session,
  settings: BitmapSettings,
  canvas: HTMLCanvasElement,
  onText: (text: string) => void,
): () => void {
  const context = canvas.getContext("2d");
  let hasFrame = false;
  let isRequested = false;
  let isPending = false;
  let isDisposed = false;

  async function drawFrame() {
    const [pixels, text] = await Promise.all([
      sendRequest("display.read_frame", session.id, settings, hasFrame),
      sendRequest("display.read_display_text", session.id),
    ]);
    if (isDisposed) return;
    if (pixels.length) {
      context?.putImageData(new ImageData(new Uint8ClampedArray(pixels.buffer), canvas.width), 0, 0);
      hasFrame = true;
    }
    if (text !== null) onText(text);
  }

  async function drawFrames() {
    isRequested = true;
    if (isPending) return;
    isPending = true;
    while (!isDisposed && session.isUpToDate.peek() && (isRequested || session.activity.peek() !== "idle")) {
      isRequested = false;
      const nextFrame = new Promise(requestAnimationFrame);
      // A request fails if the run has just been stopped. The last picture then stays.
      await drawFrame().catch(() => {});
      await nextFrame;
    }
    isPending = false;
  }

  const dispose = effect(() => {
    if (session.view.value) {
      if (session.isUpToDate.value) untracked(drawFrames);
      return;
    }
    hasFrame = false;
    context?.clearRect(0, 0, canvas.width, canvas.height);
    onText("");
  });
  return () => {
    isDisposed = true;
    dispose();
  };
}
