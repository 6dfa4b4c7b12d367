import { expect, test } from "vitest";
import {
  isComplete,
  NO_REPLY,
  toAnswers,
  withChoice,
  withText,
} from "../../../src/clients/web/requests/question-replies.ts";
import type { Question } from "../../../src/protocol/request.ts";

const single: Question = { text: "?", choices: [{ label: "a" }, { label: "b" }], multiple: false, freeText: true };
const multiple: Question = { ...single, multiple: true };

test("a single-choice question takes a choice or words, whichever came last", () => {
  const words = withText(single, withChoice(single, NO_REPLY, "a"), " mine ");
  expect(toAnswers([words, withChoice(single, words, "b")])).toEqual([
    { choices: [], text: "mine" },
    { choices: ["b"] },
  ]);
});

test("a multi-select question toggles choices, keeps their order, and takes words too", () => {
  const both = withChoice(multiple, withChoice(multiple, NO_REPLY, "b"), "a");
  expect(withText(multiple, both, "and c")).toEqual({ choices: ["a", "b"], text: "and c" });
  expect(withChoice(multiple, both, "a").choices).toEqual(["b"]);
});

test("every question needs an answer", () => {
  const chosen = withChoice(single, NO_REPLY, "a");
  expect(isComplete([single, multiple], [chosen, { choices: [], text: " " }])).toBe(false);
  expect(isComplete([single, multiple], [chosen, chosen])).toBe(true);
});
