import type { AdapterInfo } from "../../../../protocol/machine.ts";
import { readList, storageSlot, writeList } from "../../lib/storage.ts";

/** Who does the work. A race has several. */
export interface Worker {
  adapter: string;
  model?: string | undefined;
  effort?: string | undefined;
}

/** The choices of the launcher that a project remembers. */
export interface Wish {
  workers: Worker[];
  mode?: string | undefined;
  hasWorktree: boolean;
  isRace: boolean;
  /** The account that each agent last used here. Unlike the other choices, it never follows the user to another project. */
  accounts?: Record<string, string | undefined>;
}

type Remembered = Wish & { place: string };

const slot = storageSlot("launches");
const MOST_PLACES = 50;

/**
 * A project's last choices, without agents that are no longer installed. `usual` is the agent for a project with none.
 */
export function recall(place: string, available: AdapterInfo[], usual: string | undefined): Wish {
  const last = readList<Remembered>(slot, ["place"]).find((one) => one.place === place);
  const workers = last?.workers.filter(({ adapter }) => available.some(({ id }) => id === adapter)) ?? [];
  if (last && workers.length > 0) return { ...last, workers, isRace: workers.length > 1 };
  const first =
    available.find(({ id }) => id === usual) ?? available.find(({ isDefault }) => isDefault) ?? available[0];
  return { workers: first ? [{ adapter: first.id }] : [], hasWorktree: false, isRace: false };
}

/** The mode that never asks is not remembered: the user must choose it each time. */
export function remember(place: string, wish: Wish): void {
  const others = readList<Remembered>(slot, ["place"]).filter((one) => one.place !== place);
  writeList(slot, [{ ...withoutYolo(wish), place }, ...others].slice(0, MOST_PLACES));
}

/** The choices for an unsent prompt. Without them, its draft would come back in another project. */
interface Begun {
  machine: string;
  folder: string | undefined;
  changed: Partial<Wish>;
}

export function recallBegun(draft: string, machine: string): Begun | undefined {
  return readList<Begun>(storageSlot(`begun.${draft}`), ["machine", "folder"]).find((one) => one.machine === machine);
}

export function keepBegun(draft: string, begun: Begun): void {
  writeList(storageSlot(`begun.${draft}`), [{ ...begun, changed: withoutYolo(begun.changed) }]);
}

function withoutYolo<Some extends Partial<Wish>>(wish: Some): Some {
  return wish.mode === "yolo" ? { ...wish, mode: undefined } : wish;
}
