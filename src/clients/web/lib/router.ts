import { onMachine, parseRoute, splitMachine } from "./routes.ts";
import type { Route } from "./routes.ts";
import { createStore, useStore } from "./store.ts";

/** Marks a history entry that has one of ours behind it. */
const PUSHED = "pushed";

const pathname = createStore(location.pathname);
const queryString = createStore(location.search);
const visits = createStore(0);
addEventListener("popstate", readAddress);

function readAddress(): void {
  pathname.set(location.pathname);
  queryString.set(location.search);
  visits.set(visits.get() + 1);
}

/** Changes with every navigation, also one to where the user already is. */
export function useVisit(): number {
  return useStore(visits);
}

export function useQueryString(): string {
  return useStore(queryString);
}

export function useRoute(): Route {
  return parseRoute(useStore(pathname));
}

/** The machine whose screen is shown. */
export function useAddressedMachine(): string {
  return splitMachine(useStore(pathname)).machine;
}

/** It stays on the machine of the present screen, unless another is named. */
export function navigate(path: string, options: { replace?: boolean; machine?: string } = {}): void {
  const to = onMachine(options.machine ?? splitMachine(location.pathname).machine, path);
  if (options.replace || to === location.pathname + location.search) history.replaceState(history.state, "", to);
  else history.pushState(PUSHED, "", to);
  readAddress();
}

/** A screen opened by its address has nothing behind it, so it goes to its parent. */
export function goBack(parent: string): void {
  if (history.state === PUSHED) history.back();
  else navigate(parent, { replace: true });
}
