import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { AFTER_WORK_MS, Awake, LOOK_MS } from "../../../src/features/upkeep/awake.ts";
import { findPower } from "../../../src/platform/power.ts";
import { findExecutable } from "../../../src/platform/programs.ts";
import { REPOSITORY } from "../../support/programs.ts";
import { sleepHolders } from "../../support/stand-ins.ts";
import { waitFor } from "../../support/wait.ts";
import { scratchFolder } from "../scratch.ts";

interface Machine {
  home: string;
  awake: Awake;
  logged: unknown[];
  plug: (isOnMains: boolean) => void;
  expectHeld: (...calls: string[]) => Promise<unknown>;
}

function machine(system: "macOS" | "Linux"): Machine {
  const home = scratchFolder();
  const env = { HOME: home, PATH: home };
  symlinkSync(findExecutable("cat", process.env.PATH)!, join(home, "cat"));
  for (const name of ["caffeinate", "systemd-inhibit"])
    symlinkSync(join(REPOSITORY, "test/support/stay-awake.sh"), join(home, name));
  if (system === "macOS") writeFileSync(join(home, "pmset"), '#!/bin/sh\ncat "$HOME/source"\n', { mode: 0o755 });
  const supply = (name: string, fields: Record<string, string>): void => {
    mkdirSync(join(home, "supplies", name), { recursive: true });
    for (const [field, value] of Object.entries(fields))
      writeFileSync(join(home, "supplies", name, field), `${value}\n`);
  };
  supply("mouse", { scope: "Device", status: "Discharging" });
  const logged: unknown[] = [];
  const awake = new Awake(findPower(env, join(home, "supplies"))!, env, {
    info: (fields: unknown) => logged.push(fields),
  });
  vi.useFakeTimers({ toFake: ["Date", "setTimeout", "clearTimeout"], shouldAdvanceTime: true });
  onTestFinished(() => {
    awake.stop();
    vi.useRealTimers();
  });
  const held = (): string[] => sleepHolders(home).map(({ call }) => call.split(" ", 2).join(" "));
  return {
    home,
    awake,
    logged,
    plug(isOnMains) {
      writeFileSync(join(home, "source"), `Now drawing from '${isOnMains ? "AC" : "Battery"} Power'\n`);
      supply("BAT0", { status: isOnMains ? "Charging" : "Discharging" });
    },
    expectHeld: (...calls) => waitFor(`holders: [${calls.join()}]`, () => held().join() === calls.join()),
  };
}

test.for([
  ["macOS", "caffeinate -i"],
  ["Linux", "systemd-inhibit --what=idle:sleep"],
] as const)(
  "%s stays awake for work and a while after, and for an idle agent only on mains",
  async ([system, call]) => {
    const { home, awake, plug, expectHeld } = machine(system);
    plug(false);
    await awake.set("working");
    await expectHeld(call);
    const [first] = sleepHolders(home);
    await vi.advanceTimersByTimeAsync(2 * AFTER_WORK_MS);
    await awake.set("live");
    await vi.advanceTimersByTimeAsync(AFTER_WORK_MS - 2 * LOOK_MS);
    await awake.set("working");
    await awake.set("none");
    expect(sleepHolders(home)).toEqual([first]);
    await vi.advanceTimersByTimeAsync(AFTER_WORK_MS + LOOK_MS);
    await expectHeld();

    plug(true);
    await awake.set("live");
    await expectHeld(call);
    plug(false);
    await vi.advanceTimersByTimeAsync(LOOK_MS);
    await expectHeld();
    expect(readFileSync(join(home, "awake"), "utf8").trim().split("\n")).toHaveLength(2);
  },
);

test("where blocking sleep is refused, it blocks idleness", async () => {
  const { home, awake, expectHeld } = machine("Linux");
  writeFileSync(join(home, "awake-refused"), "sleep\n");
  await awake.set("working");
  await expectHeld("systemd-inhibit --what=idle");
});

test("where everything is refused, that is logged, and not tried again at each turn", async () => {
  const { home, awake, logged } = machine("Linux");
  writeFileSync(join(home, "awake-refused"), "idle\n");
  await awake.set("working");
  await waitFor("the refusal", () => logged.length > 0);
  const spawned = process.getActiveResourcesInfo().filter((kind) => kind === "ProcessWrap").length;
  await awake.set("none");
  await awake.set("working");
  expect(process.getActiveResourcesInfo().filter((kind) => kind === "ProcessWrap").length).toBeLessThanOrEqual(spawned);
  expect(logged).toEqual([{ said: "Access denied" }]);
});
