import { messageOf } from "../../../../protocol/errors.ts";
import { PDF, PICTURE_TYPES } from "../../../../protocol/upload-rules.ts";
import type { Picked } from "../../lib/picked-files.ts";
import { createStore } from "../../lib/store.ts";

export interface FileState {
  files: Picked[];
  /** How many changes are under way. Until none is, `files` is not what the user has chosen. */
  pending: number;
  error?: string;
}

interface Keeper {
  read(): Promise<Blob | undefined>;
  write(blob: Blob | undefined): unknown;
}

/** The files of a prompt that is not sent yet. Changes take turns, so that a slow picture undoes none that follows it. */
export class FileDraft {
  readonly state = createStore<FileState>({ files: [], pending: 0 });
  readonly #keeper: Keeper;
  #last = Promise.resolve();

  constructor(keeper: Keeper) {
    this.#keeper = keeper;
    void this.#change(async () => JSON.parse((await (await keeper.read())?.text()) ?? "[]") as Picked[]);
  }

  add(withMore: (files: Picked[]) => Promise<Picked[]>): Promise<void> {
    return this.#change(async (files) => {
      const next = await withMore(files);
      const odd = next.find(({ mediaType }) => ![PDF, ...PICTURE_TYPES].includes(mediaType));
      if (odd) throw new Error(`"${odd.name}" is not a PNG, JPEG, WebP or PDF file. Add it as one of those.`);
      return this.#keep(next);
    });
  }

  remove(gone: readonly Picked[]): Promise<void> {
    return this.#change((files) => this.#keep(files.filter((file) => !gone.includes(file))));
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
