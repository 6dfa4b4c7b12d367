// OpenCode's UI gives its plugins these modules. Only what we use is declared.
declare module "solid-js" {
  export function createEffect(run: () => void): void;
  export function createSignal<T>(value: T): [get: () => T, set: (value: T) => void];
  export function getOwner(): { context?: Record<symbol, object | undefined> | null } | null;
  export function untrack<T>(read: () => T): T;
}

declare module "@opentui/solid" {
  export function createElement(tag: string): object;
  export function insert(parent: object, text: () => string): void;
  export function setProp(element: object, name: string, value: unknown): void;
}
