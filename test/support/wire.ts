// Calls to a daemon with every header under the test's control.
import { readdirSync, readFileSync } from "node:fs";
import { type IncomingHttpHeaders, type IncomingMessage, request } from "node:http";
import { connect } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { WebSocket } from "ws";
import { parseJson } from "../../src/platform/files.ts";
import type { ClientFrame, ServerFrame } from "../../src/protocol/events.ts";
import type { World } from "./world.ts";

/** A world, or a rig that serves. */
export type Served = Pick<World, "url" | "paths" | "api" | "apiWith">;

export const WAYS = ["tcp", "socket"] as const;
export type CallOptions = {
  via?: (typeof WAYS)[number];
  token?: string;
  headers?: Record<string, string>;
  /** A string goes as it is. */
  body?: unknown;
};
export type Reply = { status: number; headers: IncomingHttpHeaders; text: string; json: unknown };

export type Stream = {
  frames: ServerFrame[];
  send(frame: ClientFrame | string): void;
  /** Resolves with the close code. */
  closed: Promise<number>;
};

export function ownerToken(world: Served): string {
  return readFileSync(world.paths.ownerToken, "utf8");
}

/** The token files of the live agents. */
export function launchFiles(world: Served): string[] {
  return readdirSync(world.paths.launches).map((id) => join(world.paths.launches, id, "token"));
}

export async function pairDevice(world: Served, name?: string): Promise<{ token: string; deviceId: string }> {
  return world.apiWith().pair((await world.api.createPairing()).code, name);
}

/** `route` is a method and a path. */
export async function call(world: Served, route: string, options: CallOptions = {}): Promise<Reply> {
  const [method, path] = route.split(" ");
  const body = typeof options.body === "string" ? options.body : JSON.stringify(options.body);
  const headers = { ...(body && { "content-type": "application/json" }), ...headersOf(options) };
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    request({ method, path, headers, createConnection: () => dial(world, options) }, resolve)
      .on("error", reject)
      .end(body);
  });
  const content = await text(response);
  return { status: response.statusCode ?? 0, headers: response.headers, text: content, json: parseJson(content) };
}

/** Resolves after the first frame. A refusal is thrown as `HTTP STATUS`. */
export function openStream(
  world: Served,
  options: CallOptions & { query?: string; protocols?: string[]; base?: string; route?: string },
): Promise<Stream> {
  const { base = "", route = "/api/events", query = "" } = options;
  const socket = new WebSocket(`ws://localhost${base}${route}${query}`, options.protocols, {
    headers: headersOf(options),
    createConnection: () => dial(world, options),
  });
  onTestFinished(() => socket.terminate());
  const stream: Stream = {
    frames: [],
    send: (frame) => socket.send(typeof frame === "string" ? frame : JSON.stringify(frame)),
    closed: new Promise((resolve) => socket.on("close", resolve)),
  };
  return new Promise((resolve, reject) => {
    socket
      .on("error", reject)
      .on("unexpected-response", (_, { statusCode }) => reject(new Error(`HTTP ${statusCode}`)));
    socket.on("message", (data: Buffer) => {
      stream.frames.push(JSON.parse(data.toString()) as ServerFrame);
      resolve(stream);
    });
  });
}

function headersOf({ token, headers }: CallOptions): Record<string, string> {
  return { host: "localhost", ...(token !== undefined && { authorization: `Bearer ${token}` }), ...headers };
}

function dial(world: Served, { via }: CallOptions): ReturnType<typeof connect> {
  return via === "socket" ? connect(world.paths.socket) : connect(Number(new URL(world.url).port), "127.0.0.1");
}
