import { storageSlot } from "../lib/storage.ts";
import { createStore } from "../lib/store.ts";

const slot = storageSlot("theme");

/** `system`, `light` or `dark`. */
export const theme = createStore(slot.read() ?? "system");

export function followTheme(): void {
  const apply = (): void => {
    const chosen = theme.get();
    document.documentElement.dataset.theme = chosen;
    slot.write(chosen === "system" ? null : chosen);
    for (const meta of document.querySelectorAll<HTMLMetaElement>("meta[name=theme-color]")) {
      const own = meta.dataset.theme;
      meta.media = chosen === "system" ? `(prefers-color-scheme: ${own})` : chosen === own ? "all" : "not all";
    }
  };
  apply();
  theme.subscribe(apply);
}
