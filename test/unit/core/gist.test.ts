import { expect, test } from "vitest";
import { gistOfReply } from "../../../src/core/turns/gist.ts";

test.each([
  ["Fixed the test.\n\nIt was a race.", "Fixed the test."],
  ["## Summary\n\n- **Fixed** `sum()` in [cart.ts](src/cart.ts)\n- More", "Fixed sum() in cart.ts"],
  ["**Changes:**\n---\nIgnored src/**/*.js and my_old_name", "Ignored src/**/*.js and my_old_name"],
  ["# Only a heading", "Only a heading"],
  ["```ts\nconst a = 1;\n```\nThat is all.", "That is all."],
  ["```\nls\n```", "ls"],
  ["\x1b[2JDone\x07", "Done"],
])("the first line of %j", (reply, firstLine) => {
  expect(gistOfReply(reply).firstLine).toBe(firstLine);
});

test.each([
  ["Two ways work.\n\nBoth are quick. **Shall I use v1.2 or `next`?**", "Shall I use v1.2 or next?"],
  ["Which do you prefer?\n\n1. Postgres\n   It scales.\n2. SQLite", "Which do you prefer?"],
  ["I need to know:\n- Which port?\n- Which host?", "Which host?"],
  ["Keep the old API? Let me know.", "Keep the old API?"],
  ["直しました。どちらにしますか？", "どちらにしますか？"],
  ["Why did it fail?\n\nThe port was taken.", undefined],
  ["Why did it fail? The port was taken. I changed it.", undefined],
  ["It now calls https://example.com/?q=1 with `a ? b : c`.", undefined],
  ["The field is now `name?`", undefined],
  ["It prints:\n```\nAre you sure?\n```", undefined],
  ["It prints:\n> Are you sure?", undefined],
])("the question of %j", (reply, question) => {
  expect(gistOfReply(reply).question).toBe(question);
});
