import { readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { describe, expect, test } from "vitest";
import type { Session } from "../../../src/protocol/session.ts";
import { Chat } from "../../support/chat.ts";
import { json, newChat } from "../../support/commands.ts";
import { FACTS } from "../../support/facts.ts";
import { sharedWorld } from "../../support/shared-world.ts";
import { MATRIX, type World } from "../../support/world.ts";

const BRANCH = `it's-"x"-$(touch\${IFS}expanded);#{pane_id}`;

function odd(quote: string): string {
  return `-a b'c${quote} $HOME $(touch expanded);#{pid};`;
}

/** Hooks, streaming, an approval and an attached terminal: each passes through a path in its own way. */
async function useFully(chat: Chat): Promise<void> {
  const { model, api } = chat.world;
  await chat.hold(chat.id);
  model.release(chat.id);
  await chat.replied("released");
  await chat.send("run:touch ./allowed");
  await api.answer((await chat.request("approval")).id, { option: "allow" });
  await chat.tool("touch ./allowed");
  expect(chat.has("allowed")).toBe(true);
  const desk = await chat.world.desk(["attach", chat.id]);
  await desk.waitFor("touch ./allowed");
  await chat.close();
  expect(await desk.exitCode()).toBe(0);
}

function expanded(world: World): string[] {
  const files = readdirSync(join(world.home, ".."), { recursive: true, encoding: "utf8" });
  return files.filter((path) => basename(path) === "expanded");
}

const agents = MATRIX.map(({ id }) => id);

describe("a HOME with a space, a quote, $, ; and #{, and a CODETAP_HOME with more", () => {
  const world = sharedWorld({ agents, names: { home: "h o'$m;#{e}", codetapHome: `-c "t" $(touch expanded)%20\\;` } });

  test.for(MATRIX)("$displayName works in an oddly named folder and branch", async ({ id }) => {
    expect(world().paths.run).toContain(world().codetapHome);
    const cwd = await world().project(id + odd(FACTS[id].refusesQuotedFolders ? "" : '"'));
    const folder = join(cwd, odd(""));
    world().sandbox.makeFolder(folder);
    await world().sandbox.output(["git", "switch", "-c", BRANCH], { cwd });

    const chat = await newChat(world(), ["--adapter", id, "--mode", "ask", "--trust"], { cwd: folder });
    const listed = await json<Session[]>(world(), ["-a"], { cwd });
    expect(listed).toMatchObject([{ cwd: folder, branch: BRANCH, project: { path: cwd, name: basename(cwd) } }]);
    expect((await world().api.folders(cwd)).folders).toMatchObject([{ path: folder }]);
    await useFully(chat);
    expect(expanded(world())).toEqual([]);
  });
});

describe("a CODETAP_HOME too long for a socket's path", () => {
  const world = sharedWorld({ agents, names: { codetapHome: "long-".repeat(30) } });

  test.for(MATRIX)("$displayName works", async ({ id }) => {
    await useFully(await Chat.start(world(), id, { permissionMode: "ask" }));
  });
});
