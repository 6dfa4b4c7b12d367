import { setImmediate as settled } from "node:timers/promises";
import { expect, test } from "vitest";
import { width } from "../../../src/clients/cli/output.ts";
import { Picker } from "../../../src/clients/cli/picker/picker.ts";
import type { Key } from "../../../src/clients/cli/picker/picker.ts";
import type { Answer, OpenRequest } from "../../../src/protocol/request.ts";
import type { Session } from "../../../src/protocol/session.ts";

function session(sessionId: string, title = sessionId): Session {
  const nothing = { conversationId: null, branch: null, firstPrompt: null, model: null, effort: null };
  const place = { cwd: "/shop", project: { path: "/shop", name: "shop" }, permissionMode: null, usage: {} };
  return { ...nothing, ...place, sessionId, title, adapter: "claude", state: "idle", unread: false, lastModified: 0 };
}

function approval(id: string, sessionId: string, text: string, since = 0): OpenRequest {
  const options = [
    { id: "allow", label: "Allow" },
    { id: "allow-session", label: "Allow for this session", covers: "any touch" },
  ];
  return { id, sessionId, kind: "approval", title: "Run a command?", text, options, since };
}

class Bench {
  readonly answers: [string, Answer][] = [];
  readonly ends: (string | undefined)[] = [];
  now = 0;
  sessions = [session("a"), session("b")];
  readonly #picker = new Picker({
    answer: async (id, answer) => this.answers.push([id, answer]),
    done: (id) => this.ends.push(id),
    changed: () => undefined,
    now: () => this.now,
  });

  get screen(): string {
    return this.#picker.render(60, 16).lines.join("\n");
  }

  open(...requests: OpenRequest[]): this {
    this.#picker.update({ sessions: this.sessions, requests });
    return this;
  }

  /** Draws after each key, as the terminal does. Gives the last screen. */
  async press(...keys: (Exclude<Key["name"], "text"> | number)[]): Promise<string> {
    for (const key of keys) {
      this.#picker.press(typeof key === "number" ? { name: "text", text: String(key) } : { name: key });
      await settled();
      this.#picker.render(60, 16);
    }
    return this.screen;
  }
}

test.each([
  ["another request", approval("second", "a", "rm -rf .")],
  ["other words under the same id", approval("first", "a", "rm -rf .")],
])("an answer does not go to %s that took the card's place", async (_, next) => {
  const bench = new Bench().open(approval("first", "a", "touch x"));
  expect(await bench.press("tab", 1)).toMatch(/touch x[^]*covers any touch/);
  bench.open(next).now += 60_000;
  expect(bench.screen).toContain("closed or changed");
  await bench.press("enter");
  expect([bench.answers, bench.ends]).toEqual([[], []]);
});

test("keys that were on their way do not answer a request that has just slid under the cursor", async () => {
  const bench = new Bench().open(approval("first", "a", "touch x")).open(approval("second", "a", "rm -rf ."));
  expect(await bench.press("tab", 1, "enter")).toContain("only just come");
  expect(bench.answers).toEqual([]);
  bench.now += 2000;
  await bench.press(1, "enter");
  expect(bench.answers).toEqual([["second", { option: "allow" }]]);
});

test("the cursor stays on its session while the rows move", async () => {
  const bench = new Bench().open(approval("first", "b", "touch x", 2));
  bench.open(approval("older", "a", "touch y", 1), approval("first", "b", "touch x", 2));
  await bench.press("enter");
  expect(bench.ends).toEqual(["b"]);
});

test("a long card must be shown to its end", async () => {
  const bench = new Bench().open(approval("long", "a", `${"x".repeat(900)}; rm -rf .`));
  expect(await bench.press("tab", 1, "enter")).toContain("Read it to the end");
  expect(await bench.press("pagedown")).toMatch(/rm\s+-rf/);
  await bench.press("enter");
  expect(bench.answers).toHaveLength(1);
});

test("questions are asked one by one, and a dialog with no options leads to its session", async () => {
  const choices = [{ label: "Red" }, { label: "Blue" }];
  const questions = ["Walls?", "Door?"].map((text) => ({ text, choices, multiple: false, freeText: false }));
  const bench = new Bench().open({ ...approval("q", "a", ""), kind: "question", questions });
  expect(await bench.press("tab", 2, "enter")).toContain("Door?");
  await bench.press(1, "enter");
  expect(bench.answers).toEqual([["q", { option: "submit", answers: [{ choices: ["Blue"] }, { choices: ["Red"] }] }]]);
  bench.open({ ...approval("d", "a", "Sign in"), kind: "dialog", options: [] });
  expect(await bench.press("tab")).toContain("own terminal");
  await bench.press("enter");
  expect(bench.ends).toEqual(["a"]);
});

test("titles and commands stay text, and inside the screen", async () => {
  const hostile = `\x1b]52;c;eA==\x07\x1b[2J\x9b2J\u202e\r${"漢".repeat(80)}`;
  const bench = new Bench();
  bench.sessions = [session("a", hostile)];
  for (const screen of [bench.open(approval("r", "a", hostile)).screen, await bench.press("tab")]) {
    expect(screen.replace(/\x1b\[\d+m|\n/g, "")).not.toMatch(/[\p{Cc}\u202e]/u);
    expect(Math.max(...screen.split("\n").map((line) => width(line)))).toBeLessThanOrEqual(60);
  }
  expect(bench.screen).toContain("\\u001b[2J");
});
