import { once } from "node:events";
import { type IncomingMessage, request } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { WebSocket } from "ws";
import { parseJson } from "../../src/platform/files.ts";
import type { Chat } from "./chat.ts";
import { freePort } from "./ports.ts";
import { REPOSITORY } from "./programs.ts";
import { unasked } from "./tasks.ts";
import { waitFor } from "./wait.ts";
import type { Reply } from "./wire.ts";
import type { FACTS } from "./facts.ts";

export const ECHO_SERVER = `node ${join(REPOSITORY, "test", "support", "echo-server.mjs")}`;
export const VITE = `node ${join(REPOSITORY, "node_modules", "vite", "bin", "vite.js")}`;

/** Has an agent in the mode `yolo` leave a server running, with no parent. It gives the port. */
export async function serve(chat: Chat, command = ECHO_SERVER): Promise<number> {
  const port = await freePort();
  const { adapter } = await chat.session();
  const spawn = `require("child_process").spawn("sh",["-c","exec ${command} ${port}"],{detached:true,stdio:"ignore"}).unref()`;
  await chat.send(unasked(adapter as keyof typeof FACTS, `node -e '${spawn}'`));
  await waitFor("its server", async () =>
    (await chat.world.api.servers.list(chat.id)).some((one) => one.port === port),
  );
  await chat.until("idle");
  return port;
}

/** A browser with one cookie, which reaches every host on loopback. `port` stands in for a proxy's. */
export class Visitor {
  cookie = "";
  readonly #port: number;

  constructor(link: string, port = Number(new URL(link).port)) {
    this.#port = port;
  }

  static async enter(link: string, port?: number): Promise<Visitor> {
    const visitor = new Visitor(link, port);
    const { headers, status } = await visitor.follow(link);
    if (status !== 303) throw new Error(`The link gave HTTP ${status}`);
    visitor.cookie = headers["set-cookie"]![0]!.split(";")[0]!;
    return visitor;
  }

  follow(link: string): Promise<Reply> {
    const { pathname, search } = new URL(link);
    return this.get(pathname + search);
  }

  async get(path: string, headers: Record<string, string> = {}, body?: string): Promise<Reply> {
    const options = { host: "127.0.0.1", port: this.#port, path, method: body ? "POST" : "GET", agent: false };
    const sent = request({ ...options, headers: { cookie: this.cookie, ...headers } }).end(body);
    const [response] = (await once(sent, "response")) as [IncomingMessage];
    const content = await text(response);
    return { status: response.statusCode ?? 0, headers: response.headers, text: content, json: parseJson(content) };
  }

  async socket(): Promise<WebSocket> {
    const socket = new WebSocket(`ws://127.0.0.1:${this.#port}/`, { headers: { cookie: this.cookie } });
    onTestFinished(() => socket.terminate());
    await once(socket, "open");
    return socket;
  }
}

export async function echoed(socket: WebSocket, message: string): Promise<string> {
  socket.send(message);
  return String((await once(socket, "message"))[0]);
}
