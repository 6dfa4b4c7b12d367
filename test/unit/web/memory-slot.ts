import type { Slot } from "../../../src/clients/web/lib/storage.ts";

export function memorySlot(initial: string | null = null): Slot {
  let saved = initial;
  return { read: () => saved, write: (value) => void (saved = value) };
}
