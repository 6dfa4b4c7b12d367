// Claude Code moves to a branch of its conversation, or to a worktree of its own.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { IS_FULL } from "../../support/agents.ts";
import { Chat } from "../../support/chat.ts";
import { sharedWorld } from "../../support/shared-world.ts";
import { allowedTurn } from "../../support/trim.ts";

const world = sharedWorld({ agents: ["claude"] });

test("a message goes after /branch, when a long title has replaced the composer's top rule", async () => {
  const chat = await Chat.start(world(), "claude");
  await chat.say("word ".repeat(24).trim());
  const { conversationId: trunk } = await chat.session();
  await chat.send("/branch");
  await chat.sessionWhere("the branch", ({ conversationId }) => conversationId !== trunk);
  await chat.say("twig");
  expect((await world().tmux.screens()).join()).toMatch(/^ say:word .*… ─$/m);
  await world().api.configure(chat.id, { permissionMode: "plan" });
  expect(await chat.requests()).toEqual([]);
  await chat.close();
});

test("Changes, the branch and a resume follow the agent into its worktree, and out again", async () => {
  const chat = await Chat.start(world(), "claude");
  const worktree = join(chat.cwd, ".claude", "worktrees", "side");
  const changed = async (): Promise<string[]> =>
    (await world().api.changes.status(chat.id)).files.map(({ path }) => path);
  await allowedTurn(chat, 'call:EnterWorktree {"name":"side"}');
  await allowedTurn(chat, "run:mkdir sub && cd sub && touch inside");
  expect(await chat.session()).toMatchObject({ cwd: worktree, branch: "worktree-side", project: { path: chat.cwd } });
  expect(await changed()).toEqual(["sub/inside"]);

  await chat.close();
  expect(await chat.session()).toMatchObject({ state: "saved", cwd: worktree, branch: "worktree-side" });
  await allowedTurn(chat, "run:touch resumed");
  expect(existsSync(join(worktree, "resumed"))).toBe(true);
  expect(chat.modelSaw("run:touch resumed")).toHaveLength(3);

  await allowedTurn(chat, 'call:ExitWorktree {"action":"keep"}');
  expect(await chat.session()).toMatchObject({ cwd: chat.cwd, branch: "main" });
  expect(await changed()).not.toContain("resumed");
  expect(await chat.texts("user")).toHaveLength(4);
  expect((await world().api.sessions({ cwd: chat.cwd })).sessions).toHaveLength(1);
  await chat.close();
});

test.runIf(IS_FULL)("a session goes on in the main checkout once its worktree is removed", async () => {
  const chat = await Chat.start(world(), "claude");
  await allowedTurn(chat, 'call:EnterWorktree {"name":"gone"}');
  await chat.close();
  await world().sandbox.output(["git", "worktree", "remove", "-ff", ".claude/worktrees/gone"], { cwd: chat.cwd });
  expect(await chat.session()).not.toHaveProperty("missing");
  await chat.say("back");
  expect(chat.modelSaw("say:back")).toHaveLength(2);
  expect(await chat.session()).toMatchObject({ cwd: chat.cwd, branch: "main" });
  await chat.close();
});
