import { stripVTControlCharacters } from "node:util";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Answering } from "../../../src/clients/cli/chat/answering.ts";
import { Transcript } from "../../../src/clients/cli/chat/transcript.ts";
import type { Item } from "../../../src/protocol/item.ts";
import type { OpenRequest } from "../../../src/protocol/request.ts";

describe("the terminal chat's transcript", () => {
  test("prints each line of a reply once, however it is streamed and under whichever id it is saved", () => {
    const chunks = fc.array(fc.constantFrom("one ", "two", "\n", "three\nfour", "\n\n"), { minLength: 1 });
    const property = fc.property(chunks, fc.constantFrom("draft", "saved"), (parts, id) => {
      const transcript = new Transcript();
      const whole = parts.join("");
      const lines = parts.flatMap((_, index) => {
        const text = parts.slice(0, index + 1).join("");
        const { lines: now, unfinished } = transcript.advance(
          [{ id: "draft", kind: "assistant", text, provisional: true }],
          true,
        );
        expect(unfinished.join("")).toBe(text.split("\n").at(-1));
        return now;
      });
      for (const isAtWork of [true, false])
        lines.push(...transcript.advance([{ id, kind: "assistant", text: whole }], isAtWork).lines);
      expect(lines.join("\n")).toBe(whole.replace(/\n$/, ""));
    });
    fc.assert(property, { seed: 1 });
  });

  test("prints a call when it has ended, a repeated prompt again, and no escape sequence of the agent's", () => {
    const transcript = new Transcript();
    const advance = (...items: Item[]) => transcript.advance(items, true).lines.map((line) => line.trim());
    const prompt = { id: "1", kind: "user", text: "again" } as const;
    const call = { id: "2", kind: "tool", name: "sh", category: "shell", summary: "ls", status: "running" } as const;
    expect(advance(prompt, call).map(stripVTControlCharacters)).toEqual(["> again"]);
    const lines = advance(
      prompt,
      { ...call, status: "done" },
      { id: "3", kind: "assistant", text: "a\x1b]52;c;x\x07" },
      { ...prompt, id: "4" },
    );
    expect(lines.map(stripVTControlCharacters)).toEqual(["• sh ls ✓", expect.stringMatching(/^a/), "> again"]);
    expect(lines[1]).not.toContain("\x1b");
  });
});

describe("an answer at the terminal", () => {
  const request = { id: "r", sessionId: "s", title: "Asks", since: 0 };

  test("is an option's number, with words only where the option takes them", () => {
    const options: OpenRequest["options"] = [
      { id: "allow", label: "Allow" },
      { id: "deny", label: "Deny", text: "optional" },
    ];
    const answering = new Answering({ ...request, kind: "approval", options });
    expect(answering.take("1")).toEqual({ option: "allow" });
    expect(answering.take("2 use the other file")).toEqual({ option: "deny", text: "use the other file" });
    for (const line of ["1 more thing", "yes", "0", "3"]) expect(() => answering.take(line)).toThrow(/answer/);
  });

  test("goes through the questions one by one", () => {
    const choices = [{ label: "Red" }, { label: "Blue" }];
    const questions = [
      { text: "Which?", choices, multiple: true, freeText: false },
      { text: "Why?", choices, multiple: false, freeText: true },
    ];
    const answering = new Answering({ ...request, kind: "question", questions, options: [] });
    expect(() => answering.take("Green")).toThrow("Type numbers");
    expect(answering.take("2, 1")).toBeUndefined();
    expect(answering.card).toContain("Why?");
    expect(answering.take("1 is too loud")).toEqual({
      option: "submit",
      answers: [{ choices: ["Blue", "Red"] }, { choices: [], text: "1 is too loud" }],
    });
  });
});
