// The Display pane.
import { computed, effect, signal, untracked } from "@preact/signals";
import { Monitor } from "lucide-preact";
import { useLayoutEffect } from "preact/hooks";
import { EmptyState } from "../../components/EmptyState";
import { Display } from "../../display/Display";
import { enlargePane, showPane } from "../dock";
import { activeSession, liveSession } from "../state";

export const isDisplayVisible = signal(false);

export function DisplayPane() {
  const session = activeSession.value;
  useLayoutEffect(() => {
    isDisplayVisible.value = true;
    return () => {
      isDisplayVisible.value = false;
    };
  }, []);
  if (!session?.file.machine.value?.isByteAddressed)
    return <EmptyState icon={Monitor} text="This program's machine has no display." />;
  return <Display key={session.id} session={session} />;
}

/** Shows the pane whenever Run starts or continues a program that uses the display. */
export function showDisplayOnRun(): void {
  const isInUse = computed(
    () => liveSession.value?.isResumed.value && liveSession.value.view.value?.usesDisplay,
  );
  effect(() => {
    if (!isInUse.value) return;
    untracked(() => {
      showPane("display");
      enlargePane("display");
    });
  });
}
