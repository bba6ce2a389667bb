// The dialog that shows the share link of a program and its dependencies.
import { useSignal } from "@preact/signals";
import { Check, Copy, FileArchive } from "lucide-preact";
import { Button } from "../../components/Button";
import { ErrorMessage } from "../../components/Message";
import type { WorkFile } from "../../workspace/file";
import { createLink } from "../../workspace/links";
import { getSharedSettings } from "../../workspace/settings";
import { downloadProgram } from "../files";
import { Dialog, showDialog } from "../notices";
import { listProgramFiles } from "../projects";

/** Mail and chat programs cut links off at about this length. */
const MAX_PORTABLE_LINK_LENGTH = 8000;
const MAX_LISTED_NAMES = 6;

export async function showShareDialog(file: WorkFile): Promise<void> {
  const files = await listProgramFiles(file);
  const shared = files.map(({ name, text, settings }) => ({
    name,
    text: text.value,
    settings: getSharedSettings(settings.value),
  }));
  showDialog(<Share link={await createLink(shared)} files={files} />);
}

function Share({ link, files }: { link: string; files: WorkFile[] }) {
  const names = files.slice(0, MAX_LISTED_NAMES).map(({ name }) => name);
  if (files.length > names.length) names.push(`${files.length - names.length} more`);
  const isCopied = useSignal(false);
  const errorMessage = useSignal("");
  async function copyLink() {
    try {
      await navigator.clipboard.writeText(link);
      isCopied.value = true;
    } catch {
      errorMessage.value = "The browser did not allow that. Select the link, and copy it yourself.";
    }
  }
  const isLocal = ["127.0.0.1", "localhost"].includes(location.hostname);
  return (
    <Dialog title="Share">
      <div class="stack">
        <p>
          The link holds {new Intl.ListFormat("en").format(names)}, with settings and breakpoints. Nothing is
          uploaded, and whoever opens it gets a copy beside their own work.
        </p>
        <div class="row">
          <input
            type="text"
            readOnly
            aria-label="Link"
            value={link}
            onFocus={({ currentTarget }) => currentTarget.select()}
          />
          <Button
            label={isCopied.value ? "Copied" : "Copy"}
            icon={isCopied.value ? Check : Copy}
            variant="primary"
            onClick={copyLink}
          />
        </div>
        {isLocal && (
          <p class="muted">
            This address leads to your own computer. For others, put the part from # on after that of a hosted
            workbench.
          </p>
        )}
        {link.length > MAX_PORTABLE_LINK_LENGTH && (
          <p class="muted">Some mail programs cut off a link of this length. Send the zip file instead.</p>
        )}
        <div class="row">
          <Button
            label="Download as a zip file"
            icon={FileArchive}
            variant="outlined"
            onClick={() => downloadProgram(files)}
          />
        </div>
        <ErrorMessage text={errorMessage.value} />
      </div>
    </Dialog>
  );
}
