/** One saved text. Writing null removes it. */
export interface Slot {
  read(): string | null;
  write(value: string | null): void;
}

/** The values that a full or blocked localStorage refused. They last until the page closes. */
const unsaved = new Map<string, string | null>();

export function storageSlot(name: string): Slot {
  const key = `codetap.${name}`;
  return {
    read() {
      if (unsaved.has(key)) return unsaved.get(key) ?? null;
      try {
        return localStorage.getItem(key);
      } catch {
        return null;
      }
    },
    write(value) {
      try {
        if (value === null) localStorage.removeItem(key);
        else localStorage.setItem(key, value);
        unsaved.delete(key);
      } catch {
        unsaved.set(key, value);
      }
    },
  };
}

export function eraseSlots(isDoomed: (name: string) => boolean): void {
  const names = [...unsaved.keys()];
  try {
    names.push(...Object.keys(localStorage));
  } catch {
    // A blocked storage holds nothing.
  }
  for (const [, name] of names.map((key) => key.split(/^codetap\./)))
    if (name && isDoomed(name)) storageSlot(name).write(null);
}

/** Reads a saved list, and drops each entry that lacks a string under one of `keys`. */
export function readList<T>(slot: Slot, keys: (keyof T & string)[]): T[] {
  const isWhole = (value: unknown): value is T =>
    typeof value === "object" && value !== null && keys.every((key) => typeof Reflect.get(value, key) === "string");
  try {
    const saved: unknown = JSON.parse(slot.read() ?? "[]");
    return Array.isArray(saved) ? saved.filter(isWhole) : [];
  } catch {
    return [];
  }
}

export function writeList(slot: Slot, list: readonly object[]): void {
  slot.write(list.length > 0 ? JSON.stringify(list) : null);
}
