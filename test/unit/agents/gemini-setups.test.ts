// Gemini CLI's state and keys under the user's settings. The screens are cut from those of the real CLI.
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import type { FollowedConversation } from "../../../src/agents/conversation/format.ts";
import { Activity } from "../../../src/agents/gemini/activity.ts";
import { Calls } from "../../../src/agents/gemini/calls.ts";
import { readKeys } from "../../../src/agents/gemini/keys.ts";
import { resumedFile } from "../../../src/agents/gemini/paths.ts";
import { geminiScreen, modelOnScreen, modeOnScreen } from "../../../src/agents/gemini/screen.ts";
import type { DialogView } from "../../../src/agents/shared/view.ts";
import { writeAtomic } from "../../../src/platform/files.ts";
import { type Screen, toScreen } from "../../../src/platform/tmux/screen.ts";
import { scratchFolder } from "../scratch.ts";

const [RULE, TOP, BOTTOM] = ["─".repeat(40), "▄".repeat(40), "▀".repeat(40)];
const EMPTY = " >   Type your message or @path/to/file";
const [WORKING, READY] = ["✦  Working… (app)", "◇  Ready (app)"];

function framed(title: string, status = ""): Screen {
  const rows = ["✦ hello", "", status, RULE, " Shift+Tab to accept edits", TOP, EMPTY, BOTTOM];
  return toScreen(rows, title, { x: 3, y: 6 });
}

function spoken(...rows: string[]): Screen {
  const all = [
    "User:  hello",
    "workspace (/directory)",
    "~/app branch",
    "main sandbox",
    "no sandbox /model",
    "Auto",
    ...rows,
  ];
  return toScreen(all, "", { x: rows.at(-1)?.length ?? 0, y: all.length - 1 });
}

describe("activity", () => {
  function follow(
    lastItem: string,
    isStarted = true,
  ): { activity: Activity; after: (screen: Screen, ms?: number) => string } {
    vi.useFakeTimers();
    onTestFinished(() => void vi.useRealTimers());
    const file = { newestPage: () => ({ items: [{ kind: lastItem }] }), openCalls: () => [] };
    let shown = framed(READY);
    const activity: Activity = new Activity(
      () => file as unknown as FollowedConversation,
      isStarted,
      () => activity.update(shown),
    );
    const after = (screen: Screen, ms = 0): string => {
      activity.update((shown = screen));
      vi.advanceTimersByTime(ms);
      return activity.current;
    };
    return { activity, after };
  }

  describe("at a resume", () => {
    const BANNER = " ▝▜▄     Gemini CLI v0.72.0";
    const below = (...transcript: string[]): Screen =>
      toScreen([...transcript, "", "", RULE, " Shift+Tab to accept edits", TOP, EMPTY, BOTTOM], READY, {
        x: 3,
        y: transcript.length + 5,
      });

    test.each([
      ["a prompt", [BANNER, " > hello"]],
      ["the end of a long reply", ["  its last line"]],
    ])("it is ready only once %s is drawn, with or without its hook", (_, transcript) => {
      const { activity, after } = follow("assistant", false);
      expect(after(below(), 10_000)).toBe("starting");
      activity.started();
      expect(after(below(BANNER, "Tips for getting started:"), 10_000)).toBe("starting");
      expect(after(below(...transcript))).toBe("idle");
    });

    test("it waits for no past that the file lacks, and not for ever", () => {
      const [empty, unloaded] = [follow("notice", false), follow("assistant", false)];
      for (const { activity } of [empty, unloaded]) activity.started();
      expect([empty.after(below(BANNER)), unloaded.after(below(BANNER), 30_000)]).toEqual(["idle", "idle"]);
    });
  });

  test("an idle screen and a finished file outweigh an old title, and the next turn is still seen", () => {
    const { activity, after } = follow("assistant");
    expect([after(framed(WORKING)), after(framed(WORKING), 2000)]).toEqual(["busy", "idle"]);
    activity.turnBegan();
    expect(after(framed(WORKING), 5000)).toBe("busy");
    expect(after(framed(WORKING, " ⠙ Thinking... (esc to cancel, 1s)"), 5000)).toBe("busy");
    expect(after(framed(WORKING))).toBe("idle");
  });

  test.each([
    ["the file waits for a reply", "user", ""],
    ["the spinner turns", "assistant", " ⠙ A thought so long that it fills the row"],
    ["a hook runs", "assistant", "  Executing Hook: a-long-name-of-the-user"],
  ])("the title is believed while %s", (_, lastItem, status) => {
    expect(follow(lastItem).after(framed(WORKING, status), 60_000)).toBe("busy");
  });

  test("after a restart, a composer is not enough", () => {
    const { activity, after } = follow("assistant");
    after(toScreen([" Gemini CLI is restarting to apply the trust changes..."], "", { x: 0, y: 1 }));
    expect(after(framed(READY), 1000)).toBe("starting");
    activity.started();
    expect(after(framed(READY))).toBe("idle");
  });
});

test("the file of a resumed conversation is not the empty one beside it", () => {
  const chats = scratchFolder();
  const [saved, empty] = [join(chats, "session-10-00-12345678.jsonl"), join(chats, "session-10-00-1-12345678.jsonl")];
  writeAtomic(saved, "header\nprompt\nreply\n");
  writeAtomic(empty, "header\n");
  expect(resumedFile(empty, "12345678-abcd", undefined)).toBe(saved);
});

describe("screen-reader mode", () => {
  const MENU = ["Allow execution of [Shell]?", "(checked) 1. Allow once", "2. No, suggest changes (esc)"];
  const call = (command: string) => ({ id: command, name: "run_shell_command", input: { command } });
  const shownCall = (rows: string[], ...commands: string[]): string | undefined =>
    new Calls().match(geminiScreen.read(spoken(...rows, ...MENU)) as DialogView, commands.map(call))?.call.id;

  test("has a composer, a mode and a model", () => {
    const idle = spoken("plan Shift+Tab to manual 1 MCP server", "Plan mode   Type your message or @path/to/file");
    expect([geminiScreen.read(idle), modeOnScreen(idle), modelOnScreen(idle)]).toEqual([
      { kind: "composer", draft: "" },
      "plan",
      "auto",
    ]);
    const draft = spoken("Shift+Tab to accept edits 1 MCP server", ">  half a", "line");
    expect(geminiScreen.read(draft)).toEqual({ kind: "composer", draft: "half a\nline" });
  });

  test("an approval is matched to the call that it shows, and to no look-alike", () => {
    expect(shownCall(["? Shell   touch ab 1 of 2", "touch ab"], "touch a", "touch ab", "touch ab; rm c")).toBe(
      "touch ab",
    );
    expect(shownCall(["? Shell   touch ab", "touch ab"], "touch a")).toBeUndefined();
  });

  test("a command that quotes a heading or a composer is still the one that is shown", () => {
    const rows = ["rm -r .", "? Shell   ls", "ls", "Shift+Tab to accept edits", ">  a draft"];
    expect(shownCall([`? Shell   ${rows[0]}`, ...rows.slice(1), ...rows], "ls", rows.join("\n"))).toBe(rows.join("\n"));
  });
});

test("the minimal layout has a composer and a mode", () => {
  const screen = toScreen(["✦ hello", "", " ● auto edit", TOP, EMPTY, BOTTOM], READY, { x: 3, y: 4 });
  expect([geminiScreen.read(screen), modeOnScreen(screen)]).toEqual([{ kind: "composer", draft: "" }, "edit"]);
});

test.each([
  ["nothing", [], ["Enter"]],
  ["a second key", [{ command: "input.submit", key: "ctrl+b" }], ["Enter"]],
  [
    "Enter to a new line as well",
    [
      { command: "input.newline", key: "Enter" },
      { command: "input.submit", keys: ["ctrl+b"] },
    ],
    ["C-b"],
  ],
  [
    "only the key of YOLO mode",
    [
      { command: "-input.submit", key: "enter" },
      { command: "input.submit", key: "ctrl+y" },
    ],
    undefined,
  ],
])("the key that sends, for a user who binds %s", (_, bindings, keys) => {
  const HOME = scratchFolder();
  writeAtomic(join(HOME, ".gemini/keybindings.json"), `// Mine\n${JSON.stringify(bindings)}`);
  expect(readKeys({ HOME })("input.submit")).toEqual(keys);
});
