// Applies the stored theme preference to the document.
import { effect } from "@preact/signals";
import { createPreference } from "../workspace/storage";

export const theme = createPreference("theme", ["system", "light", "dark"]);

effect(() => {
  document.documentElement.style.colorScheme = theme.value === "system" ? "" : theme.value;
});
