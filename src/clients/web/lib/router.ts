import { onMachine, parseRoute, splitMachine } from "./routes.ts";
import type { Route } from "./routes.ts";
import { createStore, useStore } from "./store.ts";

/** Marks a history entry whose previous entry is also a screen of the app. */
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

/** Goes to a screen of the current machine, unless `options` names another. */
export function navigate(path: string, options: { replace?: boolean; machine?: string } = {}): void {
  const to = onMachine(options.machine ?? splitMachine(location.pathname).machine, path);
  if (options.replace || to === location.pathname + location.search) history.replaceState(history.state, "", to);
  else history.pushState(PUSHED, "", to);
  readAddress();
}

/** Goes back in the history. A screen that was opened by its address goes to `parent` instead. */
export function goBack(parent: string): void {
  if (history.state === PUSHED) history.back();
  else navigate(parent, { replace: true });
}
