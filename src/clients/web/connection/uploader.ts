import { CodeTapError, messageOf } from "../../../protocol/errors.ts";
import { PDF, UPLOAD_LIMIT, UPLOADS_PER_MESSAGE, uploadTooLarge } from "../../../protocol/upload-rules.ts";
import type { Upload } from "../../../protocol/upload.ts";
import { uploadUrl } from "../../api/uploads.ts";
import type { UploadsApi } from "../../api/uploads.ts";
import { blobStore } from "../lib/blob-store.ts";
import { isUnanswered } from "../lib/failures.ts";
import { randomId } from "../lib/id.ts";
import { fitPicture } from "../lib/picture.ts";
import { readList, writeList } from "../lib/storage.ts";
import type { Slot } from "../lib/storage.ts";
import { createStore } from "../lib/store.ts";
import type { PutFile } from "./transport.ts";

/** A file on the phone, in a draft or in a message that has not left. */
export type LocalUpload = Pick<Upload, "id" | "name" | "mediaType"> & { sessionId: string };

export type Progress =
  | { state: "sending"; part: number }
  | { state: "done" | "waiting" }
  | { state: "refused"; reason: string };

/** Keeps files on the phone until their message is with the daemon, and uploads each under one id. */
export class Uploader {
  /** The files in the composers of all sessions. */
  readonly drafts = createStore<readonly LocalUpload[]>([]);
  readonly progress = createStore<Readonly<Record<string, Progress | undefined>>>({});
  readonly #api: UploadsApi;
  readonly #put: PutFile;
  readonly #slot: Slot;
  /** The files picked since this page opened. */
  readonly #picked = new Map<string, Promise<Blob>>();
  readonly #running = new Map<string, { done: Promise<void>; stop: AbortController }>();

  constructor(api: UploadsApi, put: PutFile, slot: Slot) {
    this.#api = api;
    this.#put = put;
    this.#slot = slot;
    this.refresh();
  }

  /** Adds a file to a session's draft, or throws why it cannot go. */
  attach(sessionId: string, file: File): void {
    const { name, type: mediaType } = file;
    if (mediaType !== PDF && !mediaType.startsWith("image/"))
      throw new CodeTapError("unsupported", `"${name}" is not a picture or a PDF. Paste its text instead.`);
    if (mediaType === PDF && file.size > UPLOAD_LIMIT) throw uploadTooLarge(name);
    const drafts = this.#read();
    if (drafts.filter((other) => other.sessionId === sessionId).length >= UPLOADS_PER_MESSAGE)
      throw new CodeTapError(
        "too_large",
        `A message can have up to ${UPLOADS_PER_MESSAGE} files. Send the rest in another one.`,
      );
    const upload = { id: randomId(), sessionId, name, mediaType };
    const fitted = mediaType === PDF ? Promise.resolve(file) : fitPicture(file);
    this.#picked.set(
      upload.id,
      fitted.then((blob) => blobStore.write(upload.id, blob).then(() => blob)),
    );
    this.#write([...drafts, upload]);
  }

  detach(upload: LocalUpload): void {
    this.#write(this.#read().filter(({ id }) => id !== upload.id));
    this.release(upload);
    // If this does not get through, the daemon removes it when it is old.
    this.#api.remove(upload.sessionId, upload.id).catch(() => undefined);
  }

  /** Empties a session's draft of the files that a message now carries. */
  handOver(sessionId: string): void {
    this.#write(this.#read().filter((upload) => upload.sessionId !== sessionId));
  }

  /** Resolves once the daemon has the file. */
  deliver(upload: LocalUpload): Promise<void> {
    const running = this.#running.get(upload.id);
    if (running) return running.done;
    const stop = new AbortController();
    const done = this.#upload(upload, stop.signal).finally(() => this.#running.delete(upload.id));
    this.#running.set(upload.id, { done, stop });
    return done;
  }

  /** Stops the file's upload, and deletes the phone's copy. */
  release({ id }: LocalUpload): void {
    this.#running.get(id)?.stop.abort();
    void Promise.resolve(this.#picked.get(id)).then(() => blobStore.remove(id));
    this.#picked.delete(id);
  }

  blob(id: string): Promise<Blob | undefined> {
    return this.#picked.get(id) ?? blobStore.read(id);
  }

  /** Takes in what another tab wrote. */
  refresh(): void {
    this.drafts.set(this.#read());
  }

  async #upload({ id, sessionId, name }: LocalUpload, signal: AbortSignal): Promise<void> {
    const report = (progress: Progress): void => this.progress.set({ ...this.progress.get(), [id]: progress });
    try {
      // Store the file first: once it shows as waiting, it must survive a reload.
      await this.#picked.get(id);
      if (!(await this.#daemonHas(sessionId, id))) {
        report({ state: "sending", part: 0 });
        const blob = await this.blob(id);
        if (!blob) throw new CodeTapError("not_found", `The browser did not keep "${name}". Attach it again.`);
        if (blob.size > UPLOAD_LIMIT) throw uploadTooLarge(name);
        await this.#put(uploadUrl(sessionId, id, name), blob, signal, (part) => report({ state: "sending", part }));
      }
      report({ state: "done" });
    } catch (error) {
      const isOffline = isUnanswered(error);
      report(isOffline ? { state: "waiting" } : { state: "refused", reason: messageOf(error) });
      throw error;
    }
  }

  /** An earlier page may have sent it, or the reply may have been lost. */
  async #daemonHas(sessionId: string, id: string): Promise<boolean> {
    try {
      return Boolean(await this.#api.get(sessionId, id));
    } catch (error) {
      if (error instanceof CodeTapError && error.code === "not_found") return false;
      throw error;
    }
  }

  #read(): LocalUpload[] {
    return readList(this.#slot, ["id", "sessionId", "name", "mediaType"]);
  }

  #write(drafts: LocalUpload[]): void {
    writeList(this.#slot, drafts);
    this.drafts.set(drafts);
  }
}
