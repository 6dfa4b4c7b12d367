// The main job, for each real CLI, in a lived-in home, as a user without root's rights.
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { ACP_AGENTS, EXTRA_AGENTS, IS_FULL, matrixWith } from "../../support/agents.ts";
import { Chat } from "../../support/chat.ts";
import { STATUS_LINE, userHookRuns } from "../../support/lived-in.ts";
import { mainJob } from "../../support/main-job.ts";
import { expectTexts } from "../../support/phone.ts";
import { sharedPhones } from "../../support/phones.ts";
import { sharedWorld } from "../../support/shared-world.ts";
import { allowedTurn } from "../../support/trim.ts";
import { AGENTS, waitFor } from "../../support/world.ts";

const phones = sharedPhones();

describe.each([...AGENTS, ...(IS_FULL ? EXTRA_AGENTS : [])])("$displayName", ({ id: agent }) => {
  const world = sharedWorld({ agents: [agent], livedIn: true, unprivileged: true, start: false });
  let known: Chat | undefined;

  test("pair, prompt, stream, allow, deny, and take over at the desk", async () => {
    known = (await mainJob(world(), phones, agent)).chat;
    expect(statSync(join(known.cwd, "allowed")).uid).not.toBe(0);

    await allowedTurn(known, "run:printenv PROJECT_NAME FROM_BASHRC > seen");
    expect(readFileSync(join(known.cwd, "seen"), "utf8")).toBe("project-1\nyes\n");
    expect(userHookRuns(world().home, agent)).toBeGreaterThan(5);
    const statusLine = STATUS_LINE[agent];
    if (statusLine)
      await waitFor("the user's status line", async () => (await world().tmux.screens()).join().match(statusLine));
  });

  test.runIf(matrixWith("opencode", ...ACP_AGENTS).some(({ id }) => id === agent))(
    "late-phone: an approval raised with no client is there, whole, and works",
    async () => {
      if (!known) await world().cli([]);
      const chat = known ?? (await Chat.start(world(), agent));
      const command = `echo ${Array.from({ length: 60 }, (_, index) => `word${index}`).join(" ")} > late`;
      await chat.send(`run:${command}`);
      await chat.request("approval");

      const phone = await phones.paired(world());
      await phone.request().getByText(command).waitFor();
      await phone.answer("Allow");
      await expectTexts(phone.request(), []);
      expect(await chat.tool("word0")).toMatchObject({ status: "done" });
      expect(chat.has("late")).toBe(true);
    },
  );
});
