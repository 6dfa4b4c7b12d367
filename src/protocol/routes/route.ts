// What a row of the route table is, and the types that the server and the client take from it.
import { z } from "zod";

export const ANYONE = "anyone";
export const OWNER = ["owner"] as const;
export const DEVICE = ["device"] as const;
export const AGENT = ["launch"] as const;
export const USER = ["owner", "device"] as const;
export const USER_OR_AGENT = ["owner", "device", "launch"] as const;
export const OWNER_OR_AGENT = ["owner", "launch"] as const;
export type Takes = typeof ANYONE | readonly ("owner" | "device" | "launch")[];

export interface Route {
  summary: string;
  /** The credentials that it takes. */
  takes: Takes;
  /** It changes nothing but what we know of the caller, so a reviewer may call it. */
  onlyReports?: true;
  /** Only those that are more than a string. The path names them all. */
  params?: z.ZodObject;
  query?: z.ZodObject;
  headers?: z.ZodObject;
  body?: z.ZodType;
  /** Where the usual limit does not fit. A `stream` is not read for the handler, whatever type it claims. */
  bodySize?: "small" | "large" | "stream";
  /** Without one, the reply is not checked and has no schema in the OpenAPI document. */
  reply?: z.ZodType;
  websocket?: true;
}

/** A row's key is its method and its path. */
export type Table = Record<`${"GET" | "POST" | "PUT" | "PATCH" | "DELETE"} /${string}`, Route>;

/** One part of a row's exchange, once it is parsed. */
export type Parsed<Row, Part extends keyof Route> = Row extends Record<Part, infer Schema> ? z.output<Schema> : unknown;

type ParamNames<Key> = Key extends `${string}:${infer Name}/${infer Rest}`
  ? Name | ParamNames<Rest>
  : Key extends `${string}:${infer Name}`
    ? Name
    : never;

export type Params<Key, Row> = {
  [Name in ParamNames<Key>]: Parsed<Row, "params"> extends Record<Name, infer Value> ? Value : string;
};

export const Ok = z.object({ ok: z.literal(true) });
export const Limit = z.coerce.number().int().min(1).max(1000).default(50);
export const Flag = z.stringbool().optional();
export const Text = z
  .string()
  .optional()
  .transform((text) => text || undefined);
