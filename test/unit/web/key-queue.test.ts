import { expect, test } from "vitest";
import { keyQueue } from "../../../src/clients/web/screens/terminal/key-queue.ts";

test("keys behind a failed one are not pressed, and later ones are", async () => {
  const pressed: unknown[] = [];
  const press = keyQueue(({ text }) => {
    pressed.push(text);
    return text === "b" ? Promise.reject(new Error("offline")) : Promise.resolve();
  });
  const outcomes = await Promise.allSettled(["a", "b", "c"].map((text) => press({ text })));
  await press({ text: "d" });
  expect(outcomes.map(({ status }) => status)).toEqual(["fulfilled", "rejected", "rejected"]);
  expect(pressed).toEqual(["a", "b", "d"]);
});
