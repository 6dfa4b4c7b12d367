// Calls a row of the route table. Only the table's type is imported: its key has the method and the path.
import type { z } from "zod";
import { CodeTapError, isErrorCode } from "../../protocol/errors.ts";
import type { Params, Parsed } from "../../protocol/routes/route.ts";
import type { RouteKey, Routes } from "../../protocol/routes/table.ts";

/** Carries one HTTP exchange, with the credential. It throws an `offline` error when the daemon cannot be reached. */
export type Transport = (
  method: string,
  path: string,
  json?: string,
  signal?: AbortSignal,
) => Promise<{ status: number; body: string }>;

/** A caller gives numbers and booleans as such, and may leave out what has a default. */
type Given<Input, Output> = { [Name in keyof Input]: Output[Name & keyof Output] };
export type Query<Key extends RouteKey> = Routes[Key] extends { query: infer Schema }
  ? Given<z.input<Schema>, z.output<Schema>>
  : undefined;
export type Body<Key extends RouteKey> = Routes[Key] extends { body: infer Schema } ? z.input<Schema> : undefined;
export type Reply<Key extends RouteKey> = Parsed<Routes[Key], "reply">;

/** A part can be left out if nothing in it is required. */
type Part<Name extends string, Value> = undefined extends Value
  ? { [_ in Name]?: Value }
  : object extends Value
    ? { [_ in Name]?: Value }
    : { [_ in Name]: Value };
type UrlParts<Key extends RouteKey> = Part<"params", Params<Key, Routes[Key]>> & Part<"query", Query<Key>>;
type Parts<Key extends RouteKey> = UrlParts<Key> & Part<"body", Body<Key>> & { signal?: AbortSignal };
type Arguments<Value> = object extends Value ? [parts?: Value] : [parts: Value];
type AnyParts = { params?: object; query?: object; body?: unknown; signal?: AbortSignal };

/** One route's exchange, such as `call("GET /api/tasks/:id", { params: { id } })`. A refusal is thrown as a `CodeTapError`. */
export type Call = <Key extends RouteKey>(key: Key, ...parts: Arguments<Parts<Key>>) => Promise<Reply<Key>>;

export function callOver(transport: Transport): Call {
  return async <Key extends RouteKey>(key: Key, parts: AnyParts = {}) => {
    const { body, signal } = parts;
    const json = body === undefined ? undefined : JSON.stringify(body);
    const reply = await transport(key.slice(0, key.indexOf(" ")), fill(key, parts), json, signal);
    const value = parseObject(reply.body);
    // The daemon checks each reply against the row's schema; parsing again would cost the phone 23 kB.
    if (value && reply.status < 300) return value as Reply<Key>;
    throw refusal(reply);
  };
}

/** For a route that does not carry JSON both ways, which the caller reaches by other means. */
export const urlOf: <Key extends RouteKey>(key: Key, ...parts: Arguments<UrlParts<Key>>) => string = fill;

function fill(key: string, { params = {}, query = {} }: AnyParts = {}): string {
  const pattern = key.slice(key.indexOf(" ") + 1);
  const path = pattern.replace(/:(\w+)/g, (_, name: string) => encodeURIComponent(Reflect.get(params, name)));
  const search = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) if (value !== undefined) search.set(name, String(value));
  return search.toString() ? `${path}?${search.toString()}` : path;
}

export function refusal(reply: { status: number; body: string }): CodeTapError {
  const value = parseObject(reply.body);
  if (value && "error" in value && "code" in value) {
    return new CodeTapError(isErrorCode(value.code) ? value.code : "internal", String(value.error));
  }
  return new CodeTapError("offline", `Something other than CodeTap answered (HTTP ${reply.status}). Is it running?`);
}

export function parseObject(text: string): object | null {
  try {
    const value: unknown = JSON.parse(text);
    return typeof value === "object" ? value : null;
  } catch {
    return null;
  }
}
