import { useEffect } from "react";
import type { ComponentType, ReactNode } from "react";
import { createStore, useStore } from "../lib/store.ts";
import { Boundary } from "./boundary.tsx";
import { Loading, NeedsReload } from "./placeholder.tsx";

export interface OnDemand<Props> {
  (props: Props): ReactNode;
  preload: () => void;
}

/**
 * A screen whose code loads when it is first shown. `name` is as in "Loading the terminal".
 * Not `React.lazy`, which shows its fallback even after a preload, and then for 300 ms.
 */
export function onDemand<Props extends object>(
  name: string,
  load: () => Promise<ComponentType<Props>>,
): OnDemand<Props> {
  const code = createStore<{ Screen?: ComponentType<Props>; hasFailed?: boolean }>({});
  const preload = (): void => {
    if (code.get().Screen) return;
    load().then(
      (Screen) => code.set({ Screen }),
      () => code.set({ hasFailed: true }),
    );
  };
  function Demanded(props: Props): ReactNode {
    const { Screen, hasFailed } = useStore(code);
    useEffect(preload, []);
    const failure = <NeedsReload title={`${name.charAt(0).toUpperCase()}${name.slice(1)} did not load`} />;
    if (!Screen) return hasFailed ? failure : <Loading label={`Loading ${name}…`} />;
    return (
      <Boundary fallback={failure}>
        <Screen {...props} />
      </Boundary>
    );
  }
  return Object.assign(Demanded, { preload });
}
