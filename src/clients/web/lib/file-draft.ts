import { messageOf } from "../../../protocol/errors.ts";
import type { Picked } from "./picked-files.ts";
import { createStore } from "./store.ts";

export interface FileState {
  files: Picked[];
  /** How many changes are under way. `files` is complete only when this is zero. */
  pending: number;
  error?: string;
}

interface Keeper {
  read(): Promise<Blob | undefined>;
  write(blob: Blob | undefined): unknown;
}

/** The files of an unsent form. Changes run one at a time, so that a slow picture cannot undo a later change. */
export class FileDraft {
  readonly state = createStore<FileState>({ files: [], pending: 0 });
  readonly #keeper: Keeper;
  #last = Promise.resolve();

  constructor(keeper: Keeper) {
    this.#keeper = keeper;
    void this.#change(async () => JSON.parse((await (await keeper.read())?.text()) ?? "[]") as Picked[]);
  }

  add(withMore: (files: Picked[]) => Promise<Picked[]>): Promise<void> {
    return this.#change(async (files) => this.#keep(await withMore(files)));
  }

  remove(gone: readonly Picked[]): Promise<void> {
    return this.#change((files) => this.#keep(files.filter((file) => !gone.includes(file))));
  }

  clear(): Promise<void> {
    return this.#change(() => this.#keep([]));
  }

  #keep(files: Picked[]): Picked[] {
    this.#keeper.write(files.length > 0 ? new Blob([JSON.stringify(files)]) : undefined);
    return files;
  }

  #change(work: (files: Picked[]) => Promise<Picked[]> | Picked[]): Promise<void> {
    const { get, set } = this.state;
    set({ files: get().files, pending: get().pending + 1 });
    const done = (more: Partial<FileState>): void => set({ ...get(), ...more, pending: get().pending - 1 });
    return (this.#last = this.#last
      .then(() => work(get().files))
      .then(
        (files) => done({ files }),
        (error: unknown) => done({ error: messageOf(error) }),
      ));
  }
}
