import { expect, test } from "vitest";
import { limitReads } from "../../../src/clients/web/machines/limit-reads.ts";
import { isDue } from "../../../src/clients/web/screens/home/combine.ts";
import type { SessionList } from "../../../src/clients/web/screens/home/session-list.ts";
import type { Session } from "../../../src/protocol/session.ts";

test("a silent machine holds three reads and all hold four; no command waits, and each that ends lets one go", async () => {
  const begun: string[] = [];
  const fails: (() => void)[] = [];
  const silent = () =>
    limitReads((_, path) => new Promise((_resolve, reject) => (begun.push(path), fails.push(reject))));
  const [one, other] = [silent(), silent()];
  for (const path of ["a1", "a2", "a3", "a4"]) one("GET", path).catch(() => undefined);
  for (const path of ["b1", "b2"]) void other("GET", path);
  void one("POST", "answer");
  expect(begun).toEqual(["a1", "a2", "a3", "b1", "answer"]);
  fails[0]?.();
  await new Promise(setImmediate);
  expect(begun.slice(5)).toEqual(["b2"]);
});

test("a saved session waits until the other machines have listed all that are newer", () => {
  const at = (lastModified: number, state = "saved") => ({ lastModified, state }) as Session;
  const list = (cursor: string | null) => ({ listing: { cursor, sessions: [at(90), at(50)] } }) as SessionList;
  expect([at(60), at(40), at(40, "idle")].map((session) => isDue(session, [list("more")]))).toEqual([
    true,
    false,
    true,
  ]);
  expect(isDue(at(40), [list(null), {} as SessionList])).toBe(true);
});
