import fs from "node:fs";
import { createServer } from "node:http";
import type { Server } from "node:http";
import { ignoreDiskFull } from "../../platform/disk.ts";
import type { Home } from "../../platform/home.ts";
import type { App } from "./services.ts";

/** The daemon's routes on its private Unix socket. Use it while holding the home's lock. */
export class LocalSocket {
  readonly #server: Server;
  readonly #home: Home;

  static async open(app: App, home: Home): Promise<LocalSocket> {
    const socket = new LocalSocket(app, home);
    await socket.#listen();
    ignoreDiskFull(() => fs.writeFileSync(home.pid, String(process.pid), { mode: 0o600 }));
    return socket;
  }

  private constructor(app: App, home: Home) {
    this.#home = home;
    this.#server = createServer((request, response) => app.routing(request, response));
    this.#server.on("upgrade", (...args) => app.server.emit("upgrade", ...args));
  }

  /** Makes the socket again if it was deleted. Calls that are under way go on. */
  async restore(): Promise<void> {
    if (fs.existsSync(this.#home.socket)) return;
    this.#server.close();
    await this.#listen();
  }

  /** Cuts every connection and takes no more. */
  stopServing(): void {
    this.#server.on("connection", (socket) => socket.destroy());
    this.#server.closeAllConnections();
  }

  remove(): void {
    fs.rmSync(this.#home.pid, { force: true });
    this.#server.close();
  }

  async #listen(): Promise<void> {
    const { socket } = this.#home;
    fs.rmSync(socket, { force: true });
    await new Promise<void>((resolve, reject) => {
      this.#server.once("error", reject).listen(socket, () => {
        this.#server.off("error", reject);
        resolve();
      });
    });
    fs.chmodSync(socket, 0o600);
  }
}
