import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { listFolder } from "../../../src/platform/files.ts";
import { Chat } from "../../support/chat.ts";
import { saveConversation } from "../../support/history.ts";
import { callTool } from "../../support/mcp.ts";
import { testWorld } from "../../support/test-world.ts";
import { waitFor } from "../../support/world.ts";

test("the daemon's Node is deleted by an upgrade, and its indexer, scripts and MCP server still start", async () => {
  const world = await testWorld({ agents: ["claude"], start: false });
  const folder = join(world.home, "brew/Cellar/node/1.0.0/bin");
  world.sandbox.makeFolder(folder);
  fs.copyFileSync(process.execPath, join(folder, "node"), fs.constants.COPYFILE_FICLONE);
  await world.sandbox.output([join(folder, "node"), ...world.codetap.slice(1), "history"]);
  fs.rmSync(folder, { recursive: true });

  const cwd = await world.project();
  const saved = saveConversation(world, "claude", cwd, { prompt: "After the upgrade", reply: "Fine" });
  await waitFor("it to be listed", () => world.api.session(saved.id));
  const chat = await Chat.start(world, "claude");
  await chat.send(callTool("claude", "list_sessions"));
  await waitFor("the tool's reply", async () => JSON.stringify(await chat.items()).includes(chat.id));
  const script = join(world.paths.launches, listFolder(world.paths.launches)[0]!, "codetap");
  expect(await world.sandbox.output([script, "--version"])).toMatch(/^\d+\.\d+/);
});
