import fs from "node:fs";
import { connect, createServer, type Server, type Socket } from "node:net";

/**
 * The socket by which a reviewer's UI reaches its app-server. Codex cannot forbid that UI to raise its rights, and only
 * the daemon takes them back. This socket ends with the daemon, and the UI then waits for the next.
 */
export class UiGate {
  readonly path: string;
  readonly #target: string;
  readonly #links = new Set<Socket>();
  #server: Server | undefined;

  constructor(target: string) {
    this.path = target.replace(/(\.sock)?$/, ".ui");
    this.#target = target;
  }

  open(): void {
    if (this.#server) return;
    fs.rmSync(this.path, { force: true });
    this.#server = createServer((ui) => {
      const server = connect(this.#target);
      this.#pipe(ui, server);
      this.#pipe(server, ui);
    });
    // The UI itself says that it cannot connect.
    this.#server.on("error", () => undefined).listen(this.path);
  }

  close(): void {
    this.#server?.close();
    for (const link of this.#links) link.destroy();
  }

  #pipe(from: Socket, to: Socket): void {
    this.#links.add(from);
    from.on("error", () => to.destroy()).on("close", () => this.#links.delete(from));
    from.pipe(to);
  }
}
