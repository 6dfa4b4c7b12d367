import { access } from "./connection/access.ts";
import { isComposing } from "./lib/keyboard.ts";
import { navigate } from "./lib/router.ts";
import {
  changesPath,
  chatPath,
  filesPath,
  parseRoute,
  previewPath,
  shellPath,
  taskPath,
  terminalPath,
} from "./lib/routes.ts";
import { createStore } from "./lib/store.ts";
import { joined } from "./machines/joined.ts";
import { waitingForUser } from "./screens/tasks/task-groups.ts";
import { showToast } from "./ui/toast.tsx";

interface Shortcut {
  /** As `KeyboardEvent.key` names it. */
  key: string;
  /** The key combination that works while typing. It has no letter, since Option with a letter types text on a Mac. */
  chord?: string;
  does: string;
  needsSession?: true;
  run: () => void;
}

export const isPaletteOpen = createStore(false);
const IS_MAC = /Mac|iPhone|iPad/.test(navigator.userAgent);
export const PALETTE_KEY = IS_MAC ? "⌘K" : "Ctrl+K";

/** No shortcut answers a request, so that a stray key cannot approve a command. */
export const SHORTCUTS: Shortcut[] = [
  { key: "w", chord: "Alt+Shift+↓", does: "Next session that needs you", run: nextWaiting },
  { key: "n", does: "New session", run: () => navigate("/new") },
  { key: "j", chord: "Alt+↓", does: "Next session", run: () => step(1) },
  { key: "k", chord: "Alt+↑", does: "Previous session", run: () => step(-1) },
  { key: "/", does: "Search sessions", run: () => focus(".home input[type=search]", () => navigate("/")) },
  {
    key: "m",
    does: "Write a message",
    needsSession: true,
    run: () => focus("textarea[aria-label=Message]", () => show(chatPath)),
  },
  {
    key: "r",
    does: "Go to the open request",
    needsSession: true,
    run: () => focus(":is(.chat-dock, .task-dock) .request", () => showToast("No request is open on this screen.")),
  },
  ofSession("c", "Changes", changesPath),
  ofSession("f", "Files", filesPath),
  ofSession("t", "Terminal", terminalPath),
  ofSession("s", "Shell", shellPath),
  ofSession("p", "Preview", previewPath),
  { key: "u", does: "Usage", run: () => navigate("/usage") },
  { key: "h", does: "Home", run: () => navigate("/") },
  { key: "?", does: "Settings, and all keys", run: () => navigate("/settings") },
];

export function handleShortcut(event: KeyboardEvent): void {
  // A sheet and a menu have their own keys.
  if (event.defaultPrevented || isComposing(event) || document.querySelector("dialog[open], [role=menu]")) return;
  const { key, target } = event;
  const isField =
    target instanceof HTMLElement && target.matches("textarea, select, input:not([type=radio], [type=checkbox])");
  if (isField && key === "Escape") return target.blur();
  // In a Mac's text, Ctrl+K deletes to the end of the line, and Option with an arrow moves by paragraphs.
  if (IS_MAC && isField && !event.metaKey && "value" in target && target.value !== "") return;
  const run = actionOf(event, isField);
  if (!run) return;
  event.preventDefault();
  run();
}

function actionOf(
  { key, ctrlKey, metaKey, altKey, shiftKey }: KeyboardEvent,
  isTyping: boolean,
): (() => void) | undefined {
  if (ctrlKey || metaKey) return key === "k" && !altKey ? () => isPaletteOpen.set(true) : undefined;
  if (!altKey) return isTyping ? undefined : SHORTCUTS.find((one) => one.key === key)?.run;
  const chord = `Alt+${shiftKey ? "Shift+" : ""}${{ ArrowDown: "↓", ArrowUp: "↑" }[key]}`;
  return SHORTCUTS.find((one) => one.chord === chord)?.run;
}

function ofSession(key: string, does: string, pathOf: (sessionId: string) => string): Shortcut {
  return { key, does, needsSession: true, run: () => show(pathOf) };
}

function show(pathOf: (sessionId: string) => string): void {
  const route = parseRoute(location.pathname);
  if ("sessionId" in route) navigate(pathOf(route.sessionId));
}

/** An open palette holds the focus, so the move waits until it has closed. */
function focus(selector: string, otherwise: () => void): void {
  const move = (): void => {
    const element = document.querySelector<HTMLElement>(selector);
    if (!element) return otherwise();
    if (element.tabIndex < 0) element.tabIndex = -1;
    element.focus();
  };
  if (document.querySelector("dialog[open]")) setTimeout(move);
  else move();
}

/** The session, task or race that is open. */
function openId(): string | undefined {
  const route = parseRoute(location.pathname);
  return "sessionId" in route
    ? route.sessionId
    : "taskId" in route
      ? route.taskId
      : "raceId" in route
        ? route.raceId
        : undefined;
}

function step(by: 1 | -1): void {
  const all = [...document.querySelectorAll<HTMLElement>(".home [data-id]")];
  const rows = all.filter((row, index) => all.findIndex((other) => other.dataset.id === row.dataset.id) === index);
  const row = rows[Math.max(0, rows.findIndex((one) => one.hasAttribute("aria-current")) + by)];
  const path = row?.dataset.path ?? row?.getAttribute("href");
  row?.scrollIntoView({ block: "nearest" });
  if (path) navigate(path, { machine: "" });
}

/** Requests come before tasks, and the longest wait first. After the last it begins again. */
function nextWaiting(): void {
  const front = access.get();
  const connections = [...(front.phase === "signed-in" ? [front] : []), ...joined.get()].map((one) => one.connection);
  const waits = connections
    .flatMap(({ machine, link: { view } }) => [
      ...view.requests.map(({ sessionId: id, since }) => ({ machine, id, path: chatPath(id), since, rank: 0 })),
      ...waitingForUser(view.tasks, view.requests).map(({ taskId: id, since }) => {
        return { machine, id, path: taskPath(id), since, rank: 1 };
      }),
    ])
    .toSorted((a, b) => a.rank - b.rank || a.since - b.since)
    .filter(({ id }, index, all) => all.findIndex((other) => other.id === id) === index);
  const next = waits[waits.findIndex(({ id }) => id === openId()) + 1] ?? waits[0];
  if (next) navigate(next.path, { machine: next.machine });
  else showToast("Nothing needs you.");
}
