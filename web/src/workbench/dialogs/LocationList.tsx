import type { FileLocation, LocationWithText } from "../../runtime/protocol";
import { getBaseName } from "../../workspace/names";
import { closeDialog, Dialog } from "../notices";
import { revealLocation } from "../state";

/** A dialog that lists `locations`, and goes to the one that the user selects. */
export function LocationListDialog({ title, locations }: { title: string; locations: LocationWithText[] }) {
  function goToLocation(location: FileLocation) {
    closeDialog();
    revealLocation(location);
  }
  return (
    <Dialog title={title}>
      <ul class="list">
        {locations.map((location, index) => (
          <li>
            <button type="button" class="entry" autofocus={!index} onClick={() => goToLocation(location)}>
              <code class="truncated">{location.text}</code>
              <span class="muted">
                {getBaseName(location.file)}:{location.range[0] + 1}
              </span>
            </button>
          </li>
        ))}
      </ul>
    </Dialog>
  );
}
