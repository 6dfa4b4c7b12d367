// What a message carries must be in the model's request, whichever way its agent takes it.
import { expect, test } from "vitest";
import { completeMention } from "../../../src/clients/web/screens/chat/composer/mentions.ts";
import { shellQuote } from "../../../src/platform/programs.ts";
import { notedFiles, withoutUploads } from "../../../src/protocol/upload-rules.ts";
import type { Reply } from "../../model/dialect.ts";
import { plainReply, type Turn } from "../../model/script.ts";
import { ACP_AGENTS } from "../../support/agents.ts";
import type { Chat } from "../../support/chat.ts";
import { allAgents } from "../../support/each-agent.ts";
import { FACTS } from "../../support/facts.ts";
import { pdf, pictureWidths, png, upload } from "../../support/uploads.ts";
import { type AnyAgentId, waitFor } from "../../support/world.ts";

const READ: Record<AnyAgentId, (path: string) => [tool: string, input: object]> = {
  claude: (path) => ["Read", { file_path: path }],
  codex: (path) => ["exec_command", { cmd: `head -c 2000 ${shellQuote(path)}` }],
  gemini: (path) => ["read_file", { file_path: path }],
  opencode: (path) => ["read", { filePath: path }],
  copilot: (path) => ["view", { path }],
  qwen: (path) => ["read_file", { file_path: path }],
};
let reader: keyof typeof READ;

/** As a real model would: it reads the files that the prompt tells it to, and nothing else. */
function improvise(turn: Turn): Reply {
  const path = notedFiles(turn.prompt)[turn.results.length];
  return path ? turn.moves.call(...READ[reader](path)) : plainReply(turn);
}

allAgents(
  ({ agent, world, shared }) => {
    /** Gives the last model request of the turn, which must need no approval. */
    async function turn(chat: Chat, id: string, text: string, uploads?: string[]): Promise<unknown> {
      reader = agent;
      const replies = (await chat.texts("assistant")).length;
      await chat.message(await world().api.send(chat.id, { id, text, uploads }), "delivered");
      await waitFor("the reply", async () => (await chat.texts("assistant")).length > replies);
      await chat.until("idle");
      return world().model.requests.at(-1)?.body;
    }

    test("pictures reach the model once, with words or without, and the project stays clean", async () => {
      const chat = await shared();
      const two = [await upload(chat, "-it's $(a) @shot.png", png(31)), await upload(chat, "設計.jpeg", png(32))];
      expect(pictureWidths(await turn(chat, "two", "Compare these\nwith care", two))).toEqual([31, 32]);

      await world().api.send(chat.id, { id: "two", text: "Compare these\nwith care", uploads: two });
      const alone = [await upload(chat, "alone.png", png(33))];
      expect(pictureWidths(await turn(chat, "alone", "", alone))).toEqual([31, 32, 33]);
      expect((await chat.texts("user")).map(withoutUploads).filter(Boolean)).toEqual(["Compare these\nwith care"]);
      expect(await world().sandbox.output(["git", "status", "--short", "--ignored"], { cwd: chat.cwd })).toBe("");
    });

    test("a long message with a picture, stopped before any reply, leaves nothing in the next one", async () => {
      const chat = await shared();
      const text = `mute:never\n${"A line of many.\n".repeat(60)}`;
      await world().api.send(chat.id, { id: "stopped", text, uploads: [await upload(chat, "a.png", png(34))] });
      await waitFor("the model call", () =>
        world()
          .model.requests.at(-1)
          ?.prompts.some((one) => one.includes("mute:")),
      );
      await world().api.interrupt(chat.id);
      await chat.until("idle");
      await chat.say("next");
      expect(chat.modelSaw("say:next")).toBeDefined();
    });

    test("a PDF reaches the model", async () => {
      const chat = await shared();
      const bytes = pdf("The launch is on Tuesday");
      const body = JSON.stringify(await turn(chat, "pdf", "Sum this up", [await upload(chat, "plan.pdf", bytes)]));
      // An agent that cannot hand a PDF to its model is given the text.
      const { readTool, getsPdfAsText } = FACTS[agent];
      expect(body).toContain(readTool && !getsPdfAsText ? bytes.toString("base64") : "The launch is on Tuesday");
    });

    test("a completed @file is one that the agent finds, also with a space in its name", async () => {
      const chat = await shared();
      world().sandbox.writeFile(`${chat.cwd}/(docs)/my notes.txt`, "Remember the zebra\n");
      const [path = ""] = await world().api.changes.fileNames(chat.id, "notes");
      const [text] = completeMention("See @notes please", { start: 4, end: 10, typed: "notes" }, path);
      world().sandbox.writeFile(`${chat.cwd}/app/[id]/page.tsx`, "Remember the okapi\n");
      const body = JSON.stringify(await turn(chat, "mention", `${text}, and @app/[id]/page.tsx too`));
      if (agent === "gemini") expect(body).toContain(`Read them first: ${chat.cwd}/app/[id]/page.tsx`);
      expect(body).toContain(FACTS[agent].readTool ? "Remember the zebra" : "(docs)/my notes.txt");
    });
  },
  { also: ["opencode", ...ACP_AGENTS], model: { improvise }, names: { codetapHome: "code tap (1)" } },
);
