import { StringDecoder } from "node:string_decoder";
import type { TerminalOutput } from "../../protocol/events.ts";
import type { Pane } from "./pane.ts";

export type Viewer = (output: Pick<TerminalOutput, "data" | "size">) => void;

/** Shows a pane to viewers that have no say in its size: a picture of the screen, then the bytes that follow it. */
export class Mirror {
  readonly #capture: () => Promise<{ pane: Pane; rows: string[] }>;
  readonly #viewers = new Set<Viewer>();
  #decoder = new StringDecoder();
  #pane: Pane | undefined;
  #drawing = false;
  #missedOutput = false;

  constructor(capture: () => Promise<{ pane: Pane; rows: string[] }>) {
    this.#capture = capture;
  }

  get isWatched(): boolean {
    return this.#viewers.size > 0;
  }

  add(viewer: Viewer): () => void {
    this.#viewers.add(viewer);
    void this.#redraw();
    return () => this.#viewers.delete(viewer);
  }

  write(paneId: string, bytes: Buffer): void {
    if (this.#viewers.size === 0) return;
    if (this.#drawing) this.#missedOutput = true;
    else if (paneId === this.#pane?.pane_id) this.#send({ data: this.#decoder.write(bytes) });
  }

  /** Starts over when the process or the size is no longer the one in the last picture. */
  follow(pane: Pane): void {
    const same = (["pane_pid", "pane_width", "pane_height"] as const).every((key) => pane[key] === this.#pane?.[key]);
    if (!same) void this.#redraw();
  }

  async #redraw(): Promise<void> {
    if (this.#drawing || this.#viewers.size === 0) return;
    this.#drawing = true;
    // Output that came while a picture was taken may or may not be in it, so take another.
    do {
      this.#missedOutput = false;
      const picture = await this.#capture().catch(() => undefined);
      if (picture) this.#show(picture.pane, picture.rows);
    } while (this.#missedOutput && this.#viewers.size > 0);
    this.#drawing = false;
  }

  #show(pane: Pane, rows: string[]): void {
    this.#pane = pane;
    this.#decoder = new StringDecoder();
    const cursor = `\x1b[${pane.cursor_y + 1};${pane.cursor_x + 1}H\x1b[?25${pane.cursor_flag ? "h" : "l"}`;
    const data = `${pane.alternate_on ? "\x1b[?1049h" : ""}${rows.join("\r\n")}\x1b[0m${cursor}`;
    this.#send({ data, size: { columns: pane.pane_width, rows: pane.pane_height } });
  }

  #send(output: Parameters<Viewer>[0]): void {
    for (const viewer of this.#viewers) viewer(output);
  }
}
