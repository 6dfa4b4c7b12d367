import { lazy, Suspense } from "react";
import type { ReactNode } from "react";
import { useStore } from "../lib/store.ts";
import { Boundary } from "../ui/boundary.tsx";
import { joined } from "./joined.ts";

export const MachinesAway = whenJoined(async () => (await import("./away.tsx")).MachinesAway);
export const MachinePicker = whenJoined(async () => (await import("./picker.tsx")).MachinePicker);

/** A part of a screen that is neither shown nor loaded until a machine is joined. */
function whenJoined(load: () => Promise<() => ReactNode>): () => ReactNode {
  const Part = lazy(async () => ({ default: await load() }));
  return function WhenJoined() {
    if (useStore(joined).length === 0) return null;
    return (
      <Boundary fallback={null}>
        <Suspense>
          <Part />
        </Suspense>
      </Boundary>
    );
  };
}
