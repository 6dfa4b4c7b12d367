// The ids of Codex's threads and turns are UUIDs of version 7, which begin with the time at which they were made.
import { randomUUID } from "node:crypto";

export function newId(at: number): string {
  const time = at.toString(16).padStart(12, "0");
  return `${time.slice(0, 8)}-${time.slice(8)}-7${randomUUID().slice(15)}`;
}

/** Undefined for an id of any other form. */
export function timeInId(id: string): number | undefined {
  const [, high, low] = /^([0-9a-f]{8})-([0-9a-f]{4})-7/.exec(id) ?? [];
  return high ? Number.parseInt(high + low, 16) : undefined;
}
