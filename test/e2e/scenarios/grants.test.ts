// "For this session" grants what the card says, and no more.
import { join } from "node:path";
import { expect, test } from "vitest";
import type { OpenRequest } from "../../../src/protocol/request.ts";
import type { Chat } from "../../support/chat.ts";
import { eachAgent } from "../../support/each-agent.ts";
import { FACTS } from "../../support/facts.ts";
import { waitFor } from "../../support/world.ts";

const COVERS = {
  claude: { command: "this same command", edit: "any edit of this file" },
  codex: { command: "this same command", edit: "any edit of these same files" },
  gemini: { command: 'any command that starts with "mkdir"', edit: expect.stringContaining("a switch to edit mode") },
};

const coversOf = ({ options }: OpenRequest): string | undefined =>
  options.find(({ id }) => id === "allow-session")?.covers;

eachAgent(({ agent, world, start }) => {
  /** Sends a prompt, and gives the request that it leads to, or nothing if its turn ends without one. */
  async function asks(chat: Chat, prompt: string): Promise<OpenRequest | undefined> {
    const replies = (await chat.texts("assistant")).length;
    await chat.send(prompt);
    await waitFor(
      `${prompt} to ask or to end`,
      async () => (await chat.requests()).length > 0 || (await chat.texts("assistant")).length > replies,
    );
    return (await chat.requests())[0];
  }

  async function answer(chat: Chat, request: OpenRequest | undefined, option: string): Promise<void> {
    const replies = (await chat.texts("assistant")).length;
    await world().api.answer(request!.id, { option });
    if (option !== "deny") await waitFor("the reply", async () => (await chat.texts("assistant")).length > replies);
    await chat.until("idle");
  }

  async function expectRemovalAsks(chat: Chat): Promise<void> {
    const removal = await asks(chat, "run:rm README.md");
    expect(removal?.tool?.input).toBe("rm README.md");
    await answer(chat, removal, "deny");
    expect(chat.has("README.md")).toBe(true);
  }

  test("a command that is allowed for the session does not let another delete a file", async () => {
    const chat = await start({ permissionMode: "ask" });
    const request = await asks(chat, "run:mkdir build");
    expect(coversOf(request!)).toBe(COVERS[agent].command);
    expect((await world().cli(["inbox"])).stdout).toContain(`allow-session covers ${COVERS[agent].command}.`);
    await answer(chat, request, "allow-session");

    expect(await asks(chat, "run:mkdir build")).toBeUndefined();
    await expectRemovalAsks(chat);
    const other = await asks(chat, "run:mkdir other");
    expect(other !== undefined).toBe(!FACTS[agent].grantsWidely);
    expect(await chat.session()).toMatchObject({ permissionMode: "ask" });
  });

  test("an edit that is allowed for the session covers what its card says", async () => {
    const chat = await start({ permissionMode: "ask" });
    const request = await asks(chat, "write:[id].txt");
    expect(coversOf(request!)).toEqual(COVERS[agent].edit);
    await answer(chat, request, "allow-session");

    await world().sandbox.output(["rm", join(chat.cwd, "[id].txt")]);
    expect(await asks(chat, "write:[id].txt")).toBeUndefined();
    expect(chat.has("[id].txt")).toBe(true);
    await expectRemovalAsks(chat);
    const other = await asks(chat, "write:i.txt");
    expect(other !== undefined).toBe(!FACTS[agent].grantsWidely);
    expect(await chat.session()).toMatchObject({ permissionMode: FACTS[agent].grantsWidely ? "edit" : "ask" });
  });
});
