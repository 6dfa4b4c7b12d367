import fs from "node:fs";
import { expect, test } from "vitest";
import { allAgents } from "../../support/each-agent.ts";
import { forkOf, pastOf, turnIds } from "../../support/forks.ts";
import { conversationFile } from "../../support/trim.ts";

allAgents(
  ({ world, start }) => {
    test("a fork has the earlier turns and none of the later ones, and its original goes on untouched", async () => {
      const chat = await start({ permissionMode: "edit" });
      await chat.say("first-of-trunk");
      await chat.say("second-of-trunk");
      await chat.hold("third-of-trunk");
      const file = await conversationFile(chat);
      const fork = await forkOf(chat, { before: (await turnIds(chat))[1] });
      expect(await fork.texts("assistant")).toEqual(["first-of-trunk"]);
      const { prompts, request } = await pastOf(fork, "branch");
      expect(prompts).toEqual(["say:first-of-trunk"]);
      expect(request).not.toMatch(/(second|third)-of-trunk/);
      expect(await fork.session()).toMatchObject({ permissionMode: "edit", forkedFrom: { sessionId: chat.id } });
      expect(await turnIds(fork)).toHaveLength(1);
      expect(fs.readFileSync(file, "utf8")).not.toContain("say:branch");

      world().model.release("third-of-trunk");
      await chat.replied("released third-of-trunk");
      expect((await pastOf(chat, "last")).prompts).toEqual([
        "say:first-of-trunk",
        "say:second-of-trunk",
        "hold:third-of-trunk",
      ]);
    });
  },
  { also: ["opencode"] },
);
