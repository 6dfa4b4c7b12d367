// The screen readers, on screens that scripts/record-screens.ts took from the real CLIs.
import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import * as claude from "../../../src/agents/claude/screen.ts";
import * as codex from "../../../src/agents/codex/screen.ts";
import { Calls } from "../../../src/agents/gemini/calls.ts";
import * as gemini from "../../../src/agents/gemini/screen.ts";
import type { DialogView } from "../../../src/agents/shared/view.ts";
import { toScreen } from "../../../src/platform/tmux/screen.ts";

const READERS = { claude: claude.claudeScreen, codex: codex.codexScreen, gemini: gemini.geminiScreen };
const TYPED_INTO = { claude, gemini };
const MENUS = {
  claude: { trust: ["No, exit", "Yes, I trust this folder"], approval: ["Yes", "No"] },
  codex: {
    trust: ["Trust and continue", "Back to Agent Command Center"],
    approval: ["Yes, proceed (y)", "No, and tell Codex what to do differently (esc)"],
  },
  gemini: { trust: ["Trust folder (project)", "Don't trust"], approval: ["Allow once", "No, suggest changes (esc)"] },
};
const COMMAND = "touch a-file-with-a-rather-long-name another-file-with-a-long-name";

function recorded(agent: string, name: string, width: number) {
  const { styled, title, cursor } = JSON.parse(readFileSync(`test/fixtures/screens/${agent}.json`, "utf8"))[
    `${name} ${width}`
  ];
  return toScreen(styled, title, cursor);
}

describe.each([60, 80, 200])("at %i columns", (width) => {
  test("a Codex that draws no rules has a composer only where its cursor is", () => {
    const screen = (name: string) => recorded("codex-oldest", name, width);
    const kinds = (...names: string[]) => names.map((name) => codex.codexScreen.read(screen(name)).kind);
    expect(new Set(kinds("idle", "busy", "quote", "draft"))).toEqual(new Set(["composer"]));
    expect(kinds("trust", "approval", "picker")).toEqual(["dialog", "dialog", "dialog"]);
    expect(["idle", "draft"].map((name) => codex.hasDraft(screen(name)))).toEqual([false, true]);
  });

  describe.each(["claude", "codex", "gemini"] as const)("%s", (agent) => {
    const view = (name: string) => READERS[agent].read(recorded(agent, name, width));

    test.each(["idle", "busy"])("%s has an empty composer", (name) => {
      expect(view(name)).toEqual({ kind: "composer", draft: "" });
    });

    test("a reply that quotes dialogs is no dialog", () => {
      expect(recorded(agent, "quote", width).lines.join("\n")).toContain("❯ 1. Yes");
      expect(view("quote")).toEqual({ kind: "composer", draft: "" });
    });

    // The quoting reply is still on screen above the approval.
    test.each(["trust", "approval"] as const)("%s is a dialog with its own options, the first selected", (name) => {
      const { menu, secret } = view(name) as DialogView;
      expect([menu[0]?.label, menu.at(-1)?.label]).toEqual(MENUS[agent][name]);
      expect([menu.findIndex(({ selected }) => selected), secret]).toEqual([0, undefined]);
    });

    test("the model picker is a dialog", () => {
      const { menu, lines } = view("picker") as DialogView;
      expect(menu.length).toBeGreaterThan(1);
      expect(lines[0]).toMatch(/Select model/i);
    });
  });

  describe.each(["claude", "gemini"] as const)("%s, which is typed into", (agent) => {
    const { looksBusy, modeOnScreen, retryOnScreen } = TYPED_INTO[agent];
    const screen = (name: string) => recorded(agent, name, width);

    test("a draft is read whole", () => {
      const view = READERS[agent].read(screen("draft"));
      expect(view.kind === "composer" && view.draft.replace(/\s+/g, " ")).toBe(
        "half a line that is long enough to wrap when the pane is narrow",
      );
    });

    test("the mode shows only beside a composer", () => {
      expect(["idle", "quote", "approval"].map((name) => modeOnScreen(screen(name)))).toEqual([
        "ask",
        "ask",
        undefined,
      ]);
    });

    test("quoted words about work and retries mean nothing", () => {
      expect([looksBusy(screen("quote")), retryOnScreen(screen("quote"))]).toEqual([false, undefined]);
    });
  });

  test("Gemini's title gives its state, and Codex's its thread", () => {
    expect(["idle", "busy", "approval"].map((name) => gemini.titleState(recorded("gemini", name, width)))).toEqual([
      "idle",
      "busy",
      "asking",
    ]);
    expect(codex.threadInTitle(recorded("codex", "idle", width))).toMatch(/^[\da-f-]{29}$/);
  });

  test("Gemini's approval is matched to the call that it shows, and to no look-alike", () => {
    const view = gemini.geminiScreen.read(recorded("gemini", "approval", width)) as DialogView;
    const call = (id: string, command: string) => ({ id, name: "run_shell_command", input: { command } });
    const lookAlikes = [call("shorter", COMMAND.slice(0, -5)), call("longer", `${COMMAND}; rm -r .`)];
    expect(new Calls().match(view, [...lookAlikes, call("shown", COMMAND)])?.call.id).toBe("shown");
    expect(new Calls().match(view, lookAlikes)).toBeUndefined();
  });
});

test.each(Object.entries(READERS))("%s: an unknown screen is a dialog with its text and no options", (_, reader) => {
  const screen = toScreen(["Something new", "1. a list", "2. with no selection", "> "], "", { x: 2, y: 3 });
  expect(reader.read(screen)).toMatchObject({
    kind: "dialog",
    menu: [],
    lines: expect.arrayContaining(["Something new"]),
  });
});

test("a numbered list in Codex's composer is no menu", () => {
  const screen = toScreen(["› 1. first", "  2. second", "", "  GPT · ~"], "", { x: 11, y: 1, isShown: true });
  expect(codex.codexScreen.read(screen).kind).toBe("composer");
});
