import type { ReactNode } from "react";
import { useStore } from "../../../lib/store.ts";
import type { Direction, Reading } from "./reading.ts";

/** The button that loads the next page. Its height never changes, so that nothing below it moves. */
export function More({ reading, direction }: { reading: Reading; direction: Direction }): ReactNode {
  const state = useStore(reading.paging)[direction];
  const idle = direction === "before" ? "Show earlier" : "Show later";
  return (
    <button
      type="button"
      className="button quiet timeline-edge"
      disabled={state === "loading"}
      onClick={() => void reading.extend(direction)}
    >
      {state === "loading" ? "Loading…" : state === "failed" ? "That did not load. Try again" : idle}
    </button>
  );
}
