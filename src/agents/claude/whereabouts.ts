import fs from "node:fs";
import type { DriverContext } from "../adapter.ts";
import { transcriptPath } from "./paths.ts";

/** Which conversation Claude is in, and in which folder. Entering or leaving a worktree moves the transcript too. */
export class Whereabouts {
  readonly #context: DriverContext;
  #cwd: string;
  #id: string | undefined;
  #path = "";
  #hasMoved = false;

  constructor(context: DriverContext) {
    this.#context = context;
    this.#cwd = context.launch.cwd;
  }

  get cwd(): string {
    return this.#cwd;
  }

  /** From the session file. Its folder is the project's, and a `cd` in a command does not change it. */
  follow(id: string, cwd = this.#cwd): void {
    const moves = cwd !== this.#cwd;
    this.#cwd = cwd;
    this.#hasMoved ||= moves;
    // The transcript may move a moment after the session file says so.
    if (id !== this.#id || (this.#hasMoved && !fs.existsSync(this.#path))) this.#show(id, this.#find(id));
    if (moves) this.#context.emit({ type: "folder", cwd });
  }

  /** A hook that is late names the place that the transcript has left. */
  heard(id: string, path: string): void {
    const isLeft = id === this.#id && !fs.existsSync(path) && fs.existsSync(this.#path);
    if (!isLeft) this.#show(id, path);
  }

  #find(id: string): string {
    return transcriptPath(this.#context.launch.env, this.#cwd, id);
  }

  #show(id: string, path: string): void {
    this.#id = id;
    this.#path = path;
    this.#context.emit({ type: "conversation", id, path });
  }
}
