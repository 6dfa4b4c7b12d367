import { isComposing } from "./lib/keyboard.ts";
import { navigate } from "./lib/router.ts";
import { changesPath, parseRoute, terminalPath } from "./lib/routes.ts";

interface Shortcut {
  /** As `KeyboardEvent.key` names it. */
  key: string;
  does: string;
  run(): void;
}

/** None answers a request: a stray key must not approve a command. */
export const SHORTCUTS: Shortcut[] = [
  { key: "j", does: "Next session", run: () => step(1) },
  { key: "k", does: "Previous session", run: () => step(-1) },
  { key: "m", does: "Write a message", run: () => focus("main textarea[aria-label=Message]") },
  { key: "/", does: "Search sessions", run: () => focus(".home input[type=search]") },
  { key: "n", does: "New session", run: () => navigate("/new") },
  { key: "t", does: "This session's terminal", run: () => openForSession(terminalPath) },
  { key: "c", does: "This session's changes", run: () => openForSession(changesPath) },
  { key: "u", does: "Usage", run: () => navigate("/usage") },
  { key: "h", does: "Home", run: () => navigate("/") },
  { key: "?", does: "Settings, and this list", run: () => navigate("/settings") },
];

export function handleShortcut(event: KeyboardEvent): void {
  if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey || isComposing(event)) return;
  // A sheet has its own Escape, and every key on the terminal screen is the agent's.
  if (document.querySelector("dialog[open]") || parseRoute(location.pathname).screen === "terminal") return;
  const { target } = event;
  if (target instanceof HTMLElement && target.matches("textarea, select, input:not([type=radio], [type=checkbox])")) {
    if (event.key === "Escape") target.blur();
    return;
  }
  const shortcut = SHORTCUTS.find(({ key }) => key === event.key);
  if (!shortcut) return;
  event.preventDefault();
  shortcut.run();
}

function focus(selector: string): void {
  document.querySelector<HTMLElement>(selector)?.focus();
}

function openForSession(pathOf: (sessionId: string) => string): void {
  const route = parseRoute(location.pathname);
  if ("sessionId" in route) navigate(pathOf(route.sessionId));
}

function step(by: 1 | -1): void {
  const links = [...document.querySelectorAll<HTMLAnchorElement>('.home a[href*="/s/"]:not(.button)')];
  const rows = links.filter((link, index) => links.findIndex((other) => other.href === link.href) === index);
  const row = rows[Math.max(0, rows.findIndex((link) => link.hasAttribute("aria-current")) + by)];
  row?.scrollIntoView({ block: "nearest" });
  row?.click();
}
