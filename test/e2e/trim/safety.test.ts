import { closeSync, openSync, readdirSync, readFileSync, watch, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { expect, test } from "vitest";
import type { Chat } from "../../support/chat.ts";
import { eachAgent } from "../../support/each-agent.ts";
import { FACTS } from "../../support/facts.ts";
import { conversationFile, jobWhere, MARKER, readLargeFile, requestFor } from "../../support/trim.ts";

const PADDING = 8 * 2 ** 20;

/** Kills the daemon as soon as `work` has made a file of that name change. */
async function killAt({ world }: Chat, folder: string, name: RegExp, work: () => unknown): Promise<void> {
  let killed = (): void => undefined;
  const done = new Promise<void>((resolve) => (killed = resolve));
  const watcher = watch(folder, (_, changed) => {
    if (!name.test(changed ?? "")) return;
    watcher.close();
    void world.killDaemon().then(killed);
  });
  // The call dies with the daemon, unless it was quicker.
  await Promise.all([done, Promise.resolve(work()).catch(() => undefined)]);
}

eachAgent(({ agent, world, start }) => {
  test("kill -9 during a trim or an undo leaves the old file or the new one, and the next daemon finishes it", async () => {
    const { api } = world();
    const chat = await start();
    await readLargeFile(chat, "large");
    await chat.close();
    const path = await conversationFile(chat);
    // Long enough to be killed in the middle of.
    const old = Buffer.from(`${readFileSync(path, "utf8").trimEnd()}${" ".repeat(PADDING)}\n`);
    writeFileSync(path, old);
    await api.trim.start(chat.id, { all: true });
    const trimmed = readFileSync(path);
    await api.trim.undo(chat.id);
    const version = (): string =>
      readFileSync(path).equals(old) ? "old" : readFileSync(path).equals(trimmed) ? "new" : "torn";
    expect([version(), trimmed.includes(MARKER)]).toEqual(["old", true]);

    const backups = join(world().codetapHome, "trims", `${agent}-${(await chat.session()).conversationId}`);
    const trim = (): unknown => api.trim.start(chat.id, { all: true });
    const undo = (): unknown => api.trim.undo(chat.id);
    const replaced = new RegExp(`^${basename(path)}$`);
    for (const [folder, name, work, outcome] of [
      [dirname(path), /draft$/, trim, "new"],
      [dirname(path), /draft$/, undo, "old"],
      [backups, /jsonl$/, trim, "new"],
      [dirname(path), replaced, undo, "old"],
    ] as const) {
      await killAt(chat, folder, name, work);
      expect(version()).toMatch(/old|new/);
      await world().startDaemon();
      await jobWhere(chat, ({ state }) => state === "done");
      expect(version()).toBe(outcome);
      expect((await api.trim.list(chat.id)).undoable).toBe(outcome === "new" ? 1 : 0);
      expect(readdirSync(dirname(path)).filter((other) => other.includes("draft"))).toEqual([]);
    }
  });

  test("kill -9 while the agent is stopped for a trim loses neither the agent nor its queue", async () => {
    const chat = await start();
    const large = await readLargeFile(chat, "large");
    await chat.hold("turn");
    await world().api.trim.start(chat.id, { all: true });
    await chat.send("say:first");
    await chat.send("say:second");
    await killAt(chat, dirname(await conversationFile(chat)), /draft$/, () => world().model.release("turn"));
    await world().startDaemon();
    await chat.replied("second");
    expect(requestFor(chat, "say:first")).toContain(MARKER);
    expect(requestFor(chat, "say:first")).not.toContain(large);
    expect(chat.modelSaw("say:second")).toEqual(["run:cat large.txt", "hold:turn", "say:first", "say:second"]);
  });

  test("it never writes a file that a process holds, or one of an unknown format", async () => {
    const { api } = world();
    const chat = await start();
    await readLargeFile(chat, "large");
    const { conversationId } = await chat.session();
    await chat.close();
    const path = await conversationFile(chat);
    const refuses = async (code: string): Promise<void> => {
      await expect(api.trim.start(chat.id, { all: true })).rejects.toMatchObject({ code });
      expect(readFileSync(path, "utf8")).not.toContain(MARKER);
    };

    const descriptor = openSync(path, "a");
    await refuses("open_elsewhere").finally(() => closeSync(descriptor));

    const resume = FACTS[agent].resume;
    const desk = await world().terminal([agent, ...resume, conversationId!], { cwd: chat.cwd });
    await desk.waitFor("cat large.txt");
    await refuses("open_elsewhere");
    await desk.close();

    writeFileSync(path, '{"format":"of another day"}\n');
    await refuses("unsupported");
    expect(await api.trim.list(chat.id).catch(String)).toContain("does not know the format");
  });
});
