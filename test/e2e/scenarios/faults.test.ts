// Faults of the machine. Each ends in a clear message, with nothing lost.
import { execFileSync } from "node:child_process";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { isAlive } from "../../../src/platform/processes.ts";
import { Database } from "../../../src/platform/sqlite/database.ts";
import { keptAside } from "../../../src/platform/sqlite/rescue.ts";
import { eachAgent } from "../../support/each-agent.ts";
import { pairDevice } from "../../support/wire.ts";
import { waitFor } from "../../support/world.ts";

eachAgent(({ world, shared }) => {
  // A limit on the size of its files is a full disk that needs no root, and that only the daemon meets.
  test.runIf(process.platform === "linux")(
    "a full disk refuses what cannot be stored, keeps the rest working, and the queue goes on afterwards",
    async () => {
      const chat = await shared();
      const phone = world().apiWith((await pairDevice(world())).token);
      const { pid } = await world().api.daemon();
      const allow = (size: string) => execFileSync("prlimit", [`--pid=${pid}`, `--fsize=${size}:`]);
      await chat.send("mute:full");
      const [asking, queued] = [await chat.send("run:touch while-full"), await chat.send("say:after the full disk")];
      await waitFor("the first to arrive", async () => (await chat.texts("user")).includes("mute:full"));

      allow("0");
      await expect(chat.send("say:refused")).rejects.toMatchObject({
        code: "disk_full",
        message: expect.stringContaining("Free some space"),
      });
      world().model.release("full");
      await chat.until("idle");
      await chat.message(asking, "queued");
      allow("unlimited");
      const request = await chat.request("approval");

      allow("0");
      await phone.answer(request.id, { option: "allow" });
      await waitFor("the command to run", () => chat.has("while-full"));
      await chat.replied("done");
      await chat.message(queued, "queued");
      allow("unlimited");
      await chat.replied("after the full disk");
      expect(await chat.texts("user")).toEqual(["mute:full", "run:touch while-full", "say:after the full disk"]);

      const desk = await chat.desk();
      allow("0");
      await desk.submit("/clear ");
      await waitFor("the screen to clear", async () => !(await desk.screen()).includes("after the full disk"));
      await desk.submit("say:anew");
      await desk.waitFor(/[●•✦] anew/);
      allow("unlimited");
      await chat.replied("anew");
      expect(await chat.texts("user")).not.toContain("mute:full");
      await desk.close();
    },
  );

  test("a corrupt database is kept aside and named, and the running agent is found again", async () => {
    const chat = await shared();
    await chat.say("before the damage");
    const { pid } = await chat.session();
    await world().killDaemon();
    const { database } = world().paths;
    for (const suffix of ["-wal", "-shm"]) rmSync(database + suffix, { force: true });
    writeFileSync(database, "not a database at all");

    expect((await world().cli([])).stdout).toMatch(/database\swas\sdamaged/);
    expect(keptAside(database).map((path) => readFileSync(path, "utf8"))).toEqual(["not a database at all"]);
    expect((await world().cli(["doctor"])).stdout).toContain(keptAside(database)[0]);
    await chat.say("after the damage");
    expect((await chat.session()).pid).toBe(pid);
    expect(chat.modelSaw("say:after the damage")).toContain("say:before the damage");
  });

  test("a queue outlives the loss of its session's row", async () => {
    const chat = await shared();
    await chat.hold("damage");
    await chat.send("say:queued before the damage");
    await world().killDaemon();
    const { database } = world().paths;
    const db = new Database(database);
    const [table] = db.all<{ rootpage: number }>("SELECT rootpage FROM sqlite_schema WHERE name = 'sessions'");
    db.close();
    writeFileSync(database, readFileSync(database).fill(0xa5, (table!.rootpage - 1) * 4096, table!.rootpage * 4096));

    expect((await world().cli([])).stdout).toMatch(/database\swas\sdamaged/);
    world().model.release("damage");
    await chat.replied("queued before the damage");
  });

  test("a killed tmux server is named, and the session goes on with its history and its queue", async () => {
    const chat = await shared();
    await chat.say("before tmux");
    await chat.hold("tmux");
    const queued = await chat.send("say:kept through it");
    const { pid } = await chat.session();
    process.kill(Number(await world().tmux.run(["display-message", "-p", "#{pid}"])), "SIGKILL");

    expect((await chat.until("saved")).exit?.reason).toContain("the end of tmux");
    expect(isAlive(pid!)).toBe(false);
    await chat.message(queued, "queued", "waits for you");
    await world().api.sendNow(chat.id, queued.id);
    await chat.replied("kept through it");
    expect(chat.modelSaw("say:kept through it")).toContain("say:before tmux");
  });
});
