import { z } from "zod";
import type { JsonRecord } from "./format.ts";

/** A field that may be missing, null or of another type. It then reads as undefined, and its record still parses. */
export function maybe<T>(schema: z.ZodType<T>): z.ZodType<T | undefined> {
  // Null is common, and a caught failure is far slower than a pass.
  return schema
    .nullish()
    .catch(undefined)
    .transform((value) => value ?? undefined)
    .optional();
}

/** A list that keeps the elements that fit. */
export function listOf<T>(schema: z.ZodType<T>): z.ZodType<T[]> {
  return z.array(z.unknown()).transform((values) => values.flatMap((value) => parse(schema, value) ?? []));
}

export const maybeString = maybe(z.string());
export const maybeNumber = maybe(z.number());
export const maybeBoolean = maybe(z.boolean());

/** A count that is 0 if it is missing or is no number. */
export const Count = z.number().catch(0);

export function parse<T>(schema: z.ZodType<T>, value: unknown): T | undefined {
  return value === undefined ? undefined : schema.safeParse(value).data;
}

export function isRecord(value: unknown): value is JsonRecord {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The first of these fields that holds text. */
export function stringField(value: unknown, ...names: string[]): string | undefined {
  if (!isRecord(value)) return undefined;
  return names.map((name) => value[name]).find((field) => typeof field === "string");
}

export function timeOf(timestamp: unknown): number | undefined {
  const time = typeof timestamp === "string" ? Date.parse(timestamp) : NaN;
  return Number.isNaN(time) ? undefined : time;
}
