import { emitKeypressEvents } from "node:readline";
import type { Key as Pressed } from "node:readline";
import { PassThrough } from "node:stream";
import { findHome } from "../../../platform/home.ts";
import { PICKER_KEYS } from "../../../platform/tmux/tmux-config.ts";
import type { Session } from "../../../protocol/session.ts";
import type { Api } from "../../api/api.ts";
import type { LinkView } from "../../api/link.ts";
import { localLink } from "../../api/local.ts";
import { Picker } from "./picker.ts";
import type { Key, Opening } from "./picker.ts";

type Named = Exclude<Key["name"], "text">;

/** The second screen, no wrapping, and bracketed paste. */
const MODES = { on: "\x1b[?1049h\x1b[?7l\x1b[?2004h", off: "\x1b[?2004l\x1b[?7h\x1b[?1049l" };
const BY_NAME: Record<string, Named> = {
  up: "up",
  down: "down",
  pageup: "pageup",
  pagedown: "pagedown",
  return: "enter",
  enter: "enter",
  tab: "tab",
  escape: "escape",
  backspace: "backspace",
};
const BY_SEQUENCE: Record<string, Named> = {
  "\x10": "up",
  "\x0e": "down",
  "\x15": "clear",
  "\x03": "quit",
  "\x1c": "quit",
  ...Object.fromEntries(PICKER_KEYS.map(({ sequence }) => [sequence, "quit" as const])),
};
const ABSENCES: Record<LinkView["status"], string | undefined> = {
  online: undefined,
  connecting: "Loading…",
  offline: "CodeTap is not running. The agents go on. To start it: codetap",
  unauthorized: "CodeTap no longer takes this client. Open the list again.",
  outdated: "CodeTap no longer takes this client. Open the list again.",
};

/** Fills the terminal with the live picker, and gives the session that the user chose, if any. */
export async function pick(api: Api, opening: Opening): Promise<string | undefined> {
  const { stdin, stdout } = process;
  // The link tells only of live sessions, and of those that change.
  const overview = (): Promise<Session[]> => api.overview().catch(() => []);
  const [link, first] = await Promise.all([localLink(findHome()), overview()]);
  let listed = first;
  let history = link.view.history;
  let isOver = false;
  let finish = (_sessionId?: string): void => undefined;
  const chosen = new Promise<string | undefined>((resolve) => (finish = resolve));

  let drawn = "";
  const draw = (): void => {
    if (isOver) return;
    const { lines, cursor } = picker.render(Math.max(20, stdout.columns - 2), stdout.rows);
    const rows = lines.slice(0, stdout.rows).map((line, at) => `\x1b[${at + 1};1H\x1b[2K ${line}`);
    const frame = `\x1b[?25l${rows.join("")}\x1b[${cursor.y + 1};${cursor.x + 2}H\x1b[?25h`;
    if (frame !== drawn) stdout.write((drawn = frame));
  };
  const picker = new Picker({
    ...opening,
    answer: api.answer,
    done: (sessionId) => {
      isOver = true;
      finish(sessionId);
    },
    changed: draw,
    now: () => performance.now(),
  });
  const update = (): void => {
    const { sessions, requests, status } = link.view;
    const saved = listed.filter(({ sessionId, state }) => state === "saved" && !sessions[sessionId]);
    const absence = ABSENCES[status];
    picker.update(
      absence
        ? { sessions: [], requests: [], absence }
        : { sessions: [...Object.values(sessions), ...saved], requests },
    );
    draw();
  };
  link.subscribe(() => {
    update();
    if (link.view.history === history) return;
    history = link.view.history;
    void overview().then((sessions) => {
      listed = sessions;
      return update();
    });
  });

  const read = keyReader((key) => {
    if (!isOver) picker.press(key);
    draw();
  });
  const hangUp = (): void => finish();
  stdin.setRawMode(true).on("data", read).on("end", hangUp).resume();
  stdout.on("resize", draw).write(MODES.on);
  try {
    update();
    return await chosen;
  } finally {
    isOver = true;
    link.close();
    stdout.off("resize", draw).write(MODES.off);
    stdin.off("data", read).off("end", hangUp).pause().setRawMode(false);
  }
}

/** What is pasted is only ever text, so a paste can neither switch nor answer. */
function keyReader(press: (key: Key) => void): (bytes: Buffer) => void {
  const keys = new PassThrough();
  let isPasting = false;
  emitKeypressEvents(keys);
  keys.on("keypress", (text: string | undefined, { name = "", sequence = "" }: Pressed) => {
    if (name === "paste-start" || name === "paste-end") return void (isPasting = name === "paste-start");
    const named = isPasting ? undefined : (BY_SEQUENCE[sequence] ?? BY_NAME[name]);
    const typed = text?.replace(/\s/g, " ").replace(/\p{Cc}/gu, "");
    if (named) press({ name: named });
    else if (typed) press({ name: "text", text: typed });
  });
  // readline would wait half a second to see whether Escape begins a longer key.
  return (bytes) => (bytes.toString() === "\x1b" && !isPasting ? press({ name: "escape" }) : void keys.write(bytes));
}
