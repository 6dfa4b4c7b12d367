import { expect, test } from "vitest";
import { completeMention, mentionAt } from "../../../src/clients/web/screens/chat/composer/mentions.ts";

test.each(["mail me@example.com", "an escaped \\@word", "@done already", ""])("%j ends in no mention", (draft) => {
  expect(mentionAt(draft, draft.length)).toBeUndefined();
});

test("the word at the caret is completed, and a name that an agent would cut short is quoted", () => {
  const draft = "see @carx and more";
  const mention = mentionAt(draft, 8)!;
  expect(mention.typed).toBe("car");
  expect(completeMention(draft, mention, "src/cart.ts")).toEqual(["see @src/cart.ts and more", 17]);
  expect(completeMention(draft, mention, "app/[id]/a b.ts")[0]).toBe('see @"app/[id]/a b.ts" and more');
});
