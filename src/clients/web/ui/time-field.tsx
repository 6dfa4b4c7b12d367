import type { ReactNode } from "react";

/** A time as the field holds it: local, and to the minute. */
export function toFieldTime(at: number): string {
  return new Date(at - new Date(at).getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

/** Undefined if the field is empty or its time has passed. */
export function fromFieldTime(value: string, now: number): number | undefined {
  const at = new Date(value).getTime();
  return at > now ? at : undefined;
}

export function TimeField({ value, onChange }: { value: string; onChange: (value: string) => void }): ReactNode {
  return (
    <input
      type="datetime-local"
      className="field"
      aria-label="Time to send"
      value={value}
      onChange={({ target }) => onChange(target.value)}
    />
  );
}
