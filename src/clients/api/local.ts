import { existsSync } from "node:fs";
import { request } from "node:http";
import type { IncomingMessage } from "node:http";
import { connect } from "node:net";
import { poll } from "../../platform/async.ts";
import { errnoOf, readText } from "../../platform/files.ts";
import { namesSet } from "../../platform/home.ts";
import type { Home } from "../../platform/home.ts";
import { CodeTapError, messageOf } from "../../protocol/errors.ts";
import { CALLER_HEADER, VARIABLES_HEADER } from "../../protocol/events.ts";
import { Api } from "./api.ts";
import type { Transport } from "./api.ts";
import { refusal, urlOf } from "./call.ts";
import { Link } from "./link.ts";
import { machineBase } from "./machines.ts";

/** Node takes 16 KB of headers. */
const MOST_NAME_BYTES = 12_000;
const RESTORE_MS = 5000;

/** Inside an agent's shell, the launch's token and no other. */
function readToken(home: Home, env: NodeJS.ProcessEnv = process.env): string {
  const token = readText(env.CODETAP_LAUNCH || home.ownerToken)?.trim();
  if (token !== undefined || !env.CODETAP_LAUNCH) return token ?? "";
  throw new CodeTapError(
    "unauthorized",
    "This shell belongs to a CodeTap session that has ended. Use a terminal of your own.",
  );
}

/** In a crowded environment the longest names are left out, since an agent's marker is short. */
function callerHeaders(home: Home): Record<string, string> {
  const names = namesSet(process.env).filter((name) => /^[A-Z_]{1,24}$/.test(name));
  const shortestFirst = names.toSorted((a, b) => a.length - b.length).join(" ");
  return {
    authorization: `Bearer ${readToken(home)}`,
    [CALLER_HEADER]: String(process.pid),
    [VARIABLES_HEADER]: shortestFirst.slice(0, MOST_NAME_BYTES),
  };
}

/** The daemon's routes over its Unix socket. */
export function localApi(home: Home): Api {
  const transport: Transport = async (method, path, json, signal) => {
    const response = await send(home, method, path, json, signal);
    return { status: response.statusCode ?? 0, body: await readBody(response) };
  };
  return new Api(transport);
}

/** Posts to a route whose reply is a stream of lines. Leaving the iteration hangs up. */
export async function localLines(home: Home, path: string, json: string): Promise<AsyncIterable<string>> {
  const response = await send(home, "POST", path, json);
  if (response.statusCode !== 200) throw refusal({ status: response.statusCode ?? 0, body: await readBody(response) });
  return linesOf(response);
}

/** A daemon makes its socket again when that is deleted, so it must not be taken for stopped meanwhile. */
async function waitForSocket(home: Home): Promise<void> {
  const isBeingRestored = (): boolean => {
    const pid = existsSync(home.socket) ? 0 : Number(readText(home.pid));
    try {
      return pid > 0 && process.kill(pid, 0);
    } catch {
      return false;
    }
  };
  await poll(() => !isBeingRestored(), RESTORE_MS);
}

async function send(
  home: Home,
  method: string,
  path: string,
  json?: string,
  signal?: AbortSignal,
): Promise<IncomingMessage> {
  await waitForSocket(home);
  return new Promise((resolve, reject) => {
    const headers = { ...callerHeaders(home), ...(json && { "content-type": "application/json" }) };
    // No HTTP agent is used, since it would compile a huge pattern to see whether the host is an IPv6 address.
    request(
      { createConnection: () => connect(home.socket), host: "127.0.0.1", method, path, headers, signal },
      (response) => resolve(response.setEncoding("utf8")),
    )
      .on("error", (error) => reject(offline(error)))
      .end(json);
  });
}

function readBody(response: IncomingMessage): Promise<string> {
  return new Promise((resolve, reject) => {
    let body = "";
    response.on("data", (text: string) => (body += text));
    response.on("error", (error) => reject(offline(error))).on("end", () => resolve(body));
  });
}

/** Not readline, which on some versions of Node also splits at U+2028. */
async function* linesOf(response: IncomingMessage): AsyncGenerator<string> {
  let unfinished = "";
  try {
    for await (const text of response as AsyncIterable<string>) {
      const [first = "", ...others] = text.split("\n");
      const lines = [unfinished + first, ...others];
      unfinished = lines.pop() ?? "";
      yield* lines;
    }
  } catch (error) {
    throw offline(error);
  }
}

function offline(error: unknown): CodeTapError {
  const cause = errnoOf(error) ?? messageOf(error);
  return new CodeTapError("offline", `CodeTap does not answer (${cause}). Start it with \`codetap\`.`);
}

/** `tap` hears each frame as it comes. With `machine`, it follows that joined machine. */
export async function localLink(home: Home, tap?: (text: string) => void, machine?: string): Promise<Link> {
  // It is loaded late, since most commands need no WebSocket and should start quickly.
  const { WebSocket } = await import("ws");
  const headers = callerHeaders(home);
  return new Link(localApi(home), (on) => {
    const socket = new WebSocket(`ws://localhost${machineBase(machine)}${urlOf("GET /api/events")}`, {
      headers,
      createConnection: () => connect(home.socket),
    });
    socket.on("message", (data: Buffer) => {
      tap?.(data.toString());
      on.message(data.toString());
    });
    socket.on("close", (code) => on.close(code)).on("error", () => undefined);
    return { send: (text) => socket.send(text), close: () => socket.terminate() };
  });
}
