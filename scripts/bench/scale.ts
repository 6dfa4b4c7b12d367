import { setTimeout as sleep } from "node:timers/promises";
import { World } from "../../test/support/world.ts";
import { BIG_LAST_TEXT, makeHistory, PLANTED_WORD } from "./make-history.ts";
import { flushDisk, medianOf, memoryOf, printTable, time, timed, worstOf } from "./measure.ts";
import { codetap, health, mustHold, whileRunning } from "./subject.ts";

/** How the history's figures change with ten times the conversations. */
export async function benchScale(): Promise<void> {
  const [small, large] = [await measure(5000), await measure(50_000)];
  printTable([
    ["", "5,000", "50,000"],
    ...Object.keys(small).map((name) => [name, small[name] ?? "", large[name] ?? ""]),
  ]);
}

async function measure(count: number): Promise<Record<string, string>> {
  const world = await World.create({ agents: [], start: false });
  try {
    const { all, big, planted } = makeHistory(world.home, count, 100e6);
    flushDisk();
    const megabytes = all.reduce((sum, { bytes }) => sum + bytes, 0) / 1e6;
    const subject = codetap(world);
    const cold = await whileRunning(subject, async (pid, startedAt) => {
      const [worstHealth, peak] = [worstOf(() => health(subject)), worstOf(() => memoryOf(pid, "VmHWM"))];
      if ((await subject.listed()) !== all.length) throw new Error("Not every conversation was listed");
      const list = performance.now() - startedAt;
      // One request would time out.
      while ((await world.api.history()).indexing) await sleep(100);
      const indexed = performance.now() - startedAt;
      return {
        Files: `${megabytes.toFixed(0)} MB`,
        "Start to complete list": time(list),
        "Start to complete search": `${time(indexed)}, ${(indexed / megabytes).toFixed(0)} ms per MB`,
        "Worst `/health` meanwhile": time(await worstHealth()),
        "Memory, peak": `${(await peak()).toFixed(0)} MiB`,
      };
    });
    return await whileRunning(subject, async (pid, startedAt) => {
      await subject.searchable();
      const caughtUp = time(performance.now() - startedAt);
      await sleep(30_000);
      const idle = `${memoryOf(pid, "VmRSS").toFixed(0)} MiB`;
      const typical = async (work: () => Promise<unknown>): Promise<string> =>
        time(await medianOf(15, () => timed(work)));
      return {
        ...cold,
        "Start to caught up, with an index": caughtUp,
        "Memory, idle": idle,
        "List request": await typical(() => world.api.sessions()),
        "Last page of 100 MB": await typical(async () => mustHold(await subject.lastPage(big.id), BIG_LAST_TEXT)),
        "Search for a rare word": await typical(async () => mustHold(await subject.search(PLANTED_WORD), planted.id)),
        "Search for `the`": await typical(async () => mustHold(await subject.search("the"), "snippet")),
        "Search for `fix test error`": await typical(async () =>
          mustHold(await subject.search("fix test error"), "snippet"),
        ),
      };
    });
  } finally {
    await world.dispose();
  }
}
