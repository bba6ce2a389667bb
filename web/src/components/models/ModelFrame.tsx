// What the views of all models share: the toolbar, the settings, the summary and the placeholders.
import { useSignal } from "@preact/signals";
import { type LucideIcon, SlidersHorizontal } from "lucide-preact";
import type { ComponentChildren } from "preact";
import type { Session } from "../../execution/session";
import { sendRequest } from "../../runtime/python";
import { Button } from "../Button";
import { EmptyState } from "../EmptyState";
import { ErrorMessage } from "../Message";
import { useQuery } from "../queries";
import { ModelSettings, useOptionError } from "./ModelSettings";
import { getModelTitle, isModelOn, setModelOption } from "./options";

export interface ModelViewProps {
  session: Session;
  /** Further controls for the toolbar. */
  controls?: ComponentChildren;
}

interface Props extends ModelViewProps {
  name: string;
  icon: LucideIcon;
  /** Says what the model shows, while it is off. */
  description: string;
  /** The controls at the start of the toolbar. */
  leadingControls?: ComponentChildren;
  errorMessage?: string;
  children: ComponentChildren;
}

/** Returns whether `session` has a run that is at rest, and subscribes the calling query to its changes. */
export function hasPausedRun(session: Session): boolean {
  const view = session.throttledView.value;
  return session.isUpToDate.value && view !== undefined && view.status !== "running";
}

/** Shows `svg`, in which Python has escaped all of the program's text. */
export function Picture({ svg, ...rest }: { svg: string; class?: string }) {
  return <div {...rest} dangerouslySetInnerHTML={{ __html: svg }} />;
}

/** A region that the keyboard can scroll. */
export function ScrollRegion({
  label,
  ...rest
}: {
  label: string;
  class: string;
  children: ComponentChildren;
}) {
  // biome-ignore lint/a11y/noNoninteractiveTabindex: A scrollable region must be focusable.
  return <section aria-label={label} tabIndex={0} {...rest} />;
}

export function ModelFrame(props: Props) {
  const { session, name, icon, description, leadingControls, controls, errorMessage, children } = props;
  const { file } = session;
  const showsSettings = useSignal(false);
  const optionError = useOptionError(file);
  const summary = useQuery(() =>
    session.isUpToDate.value && session.throttledView.value
      ? () => sendRequest("models.get_summary", session.id, name)
      : undefined,
  ).value.value;
  const isOn = isModelOn(file, name);
  const title = getModelTitle(name);
  const placeholder =
    session.throttledView.value?.status === "running"
      ? "Pause the run to see the details."
      : "Step or run the program to see this model at work.";
  return (
    <>
      <div class="toolbar model-toolbar">
        {leadingControls}
        <span class="spacer" />
        {isOn && controls}
        {/* One button has both roles, so that it keeps the keyboard focus. */}
        <Button
          label={isOn ? "Configure" : "Turn on"}
          icon={SlidersHorizontal}
          variant={isOn ? "responsive" : "outlined"}
          pressed={isOn ? showsSettings.value : undefined}
          onClick={() =>
            isOn ? (showsSettings.value = !showsSettings.value) : setModelOption(file, name, "")
          }
        />
      </div>
      <ScrollRegion label={title} class="model-view">
        {showsSettings.value && <ModelSettings file={file} name={name} />}
        {isOn && <ErrorMessage text={optionError ?? errorMessage} />}
        {!isOn && <EmptyState icon={icon} text={description} />}
        {isOn && !optionError && (
          <>
            {children || <p class="muted">{placeholder}</p>}
            {summary && <pre class="model-summary">{summary}</pre>}
          </>
        )}
      </ScrollRegion>
    </>
  );
}
