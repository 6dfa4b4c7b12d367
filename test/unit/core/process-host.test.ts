// The scripted host of the core's tests stands for this one.
import { expect, onTestFinished, test } from "vitest";
import type { Hosted } from "../../../src/core/hosts/host.ts";
import { processHost } from "../../../src/core/hosts/process.ts";
import type { LaunchRecord } from "../../../src/core/store/launches.ts";
import { isRunning } from "../../../src/platform/process-tree.ts";
import { scratchFolder } from "../scratch.ts";

const WATCH = { isNew: false, changed: () => undefined };

async function start(script: string) {
  const [host, folder] = [processHost(), scratchFolder()];
  const place = { folder, stored: { id: "launch" } as LaunchRecord };
  const program = { argv: ["/bin/sh", "-c", script], cwd: folder, env: { PATH: process.env.PATH ?? "" } };
  place.stored.process = await host.start?.(place, program, { input: "words" });
  onTestFinished(() => host.stop(place));
  return { host, place };
}

test("a process gets its input, and its host says how it ended", async () => {
  const { host, place } = await start("cat >&2; exit 3");
  expect(await ((await host.find(place, WATCH)) as Hosted).ended).toMatchObject({ code: 3, lastWords: "words" });
});

test("the host of a later daemon finds the process again, and stops it", async () => {
  const { place } = await start("exec sleep 600");
  const found = (await processHost().find(place, WATCH)) as Hosted;
  expect(found).toMatchObject({ pid: place.stored.process?.pid, hadEnded: false });
  await found.stop();
  expect([await found.ended, isRunning(place.stored.process!)]).toMatchObject([{ code: null }, false]);
});
