import { type EventEmitter, once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { type IncomingMessage, request } from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, expectTypeOf, test } from "vitest";
import { z } from "zod";
import { listFolder } from "../../../src/platform/files.ts";
import type { Item } from "../../../src/protocol/item.ts";
import type { RunBody, RunEnd, RunFrame, RunResult } from "../../../src/protocol/run.ts";
import { expectNoAgent, json } from "../../support/commands.ts";
import { eachAgent } from "../../support/each-agent.ts";
import { libraryOf } from "../../support/library.ts";
import { callTool } from "../../support/mcp.ts";
import { RunningTurn } from "../../support/running-turn.ts";
import { waitFor, type World } from "../../support/world.ts";

const SCHEMA = {
  $schema: "https://json-schema.org/draft/2020-12/schema",
  type: "object",
  properties: { n: { type: "integer" } },
  required: ["n"],
};
/** How the schema shows in a request of an agent that has structured output of its own. */
const NATIVE: Record<string, string> = { claude: '"name":"StructuredOutput"', codex: '"type":"json_schema"' };
const HEADLESS = ["claude", "codex", "gemini"];

async function project(world: World): Promise<string> {
  const cwd = await world.project();
  writeFileSync(join(cwd, "s.json"), JSON.stringify(SCHEMA));
  return cwd;
}

/** Unlike the library, it never starts a daemon. */
async function* framesOf(world: World, body: RunBody): AsyncGenerator<RunFrame> {
  const authorization = `Bearer ${readFileSync(world.paths.ownerToken, "utf8").trim()}`;
  const headers = { authorization, "content-type": "application/json" };
  const call = request(`${world.url}/api/runs`, { method: "POST", headers, agent: false }).end(JSON.stringify(body));
  const [response] = (await once(call, "response")) as [IncomingMessage];
  expect(response.statusCode).toBe(200);
  const lines = createInterface(response);
  // A daemon that is killed cuts the connection.
  for (const stream of [call, response, lines] as EventEmitter[]) stream.on("error", () => undefined);
  for await (const line of lines) yield JSON.parse(line) as RunFrame;
}

eachAgent(
  ({ agent, world }) => {
    test("a right answer is printed alone, and two wrong ones fail with the text and the usage of both", async () => {
      const cwd = await project(world());
      const run = ["run", "--adapter", agent, "--schema", "s.json"];
      const right = await json<RunResult>(world(), [...run, 'json:{"n":1}'], { cwd });
      expect(right).toMatchObject({ data: { n: 1 }, outcome: "completed", toolCalls: [] });
      expect(JSON.stringify(world().model.requests.at(-1)?.body)).toContain(NATIVE[agent] ?? "JSON Schema below");
      const { items } = await json<{ items: Item[] }>(world(), ["show", right.sessionId]);
      expect(JSON.stringify(items.at(-1))).toMatch(/n\\*": ?1/);
      expect(items.filter(({ kind }) => kind === "user")).toMatchObject([{ text: 'json:{"n":1}' }]);
      const { title, firstPrompt } = await world().api.session(right.sessionId);
      expect([firstPrompt, title]).toEqual(['json:{"n":1}', expect.not.stringMatching(/codetap|Give your/)]);

      const before = world().model.requests.length;
      const wrong = await world().cli([...run, "--json", 'json:{"n":"a"}|{"n":"b"}'], { cwd });
      expect(wrong.code, wrong.stderr).toBe(3);
      const failed = JSON.parse(wrong.stdout) as RunResult;
      expect(failed).toMatchObject({ code: "invalid_output", text: '{"n":"b"}' });
      expect(
        world()
          .model.requests.slice(before)
          .map(({ prompts }) => prompts.length),
      ).toEqual([1, 2]);
      expect(world().model.requests.at(-1)?.prompts.at(-1)).toContain("data/n must be integer");
      if (HEADLESS.includes(agent)) {
        const { inputTokens = NaN, outputTokens = NaN, costUsd } = right.usage;
        expect(failed.usage).toMatchObject({ inputTokens: 2 * inputTokens, outputTokens: 2 * outputTokens });
        expect(failed.usage.costUsd).toEqual(costUsd && expect.closeTo(2 * costUsd, 4));
      }
      await expectNoAgent(world());
    });

    test("each try outlives a daemon", async () => {
      // With no model named, Gemini CLI would spend one more call on choosing one.
      const model = agent === "gemini" ? ["--model", "flash"] : [];
      const args = ["--adapter", agent, ...model, "--schema", "s.json", 'json:one>{"n":"a"}|two>{"n":2}'];
      const before = world().model.requests.length;
      const turn = new RunningTurn(world(), await project(world()), args);
      const { sessionId } = await turn.event("start");
      for (const [index, gate] of ["one", "two"].entries()) {
        await waitFor("the model call", () => world().model.requests.length > before + index);
        await world().killDaemon();
        await waitFor("the run to start a daemon", () => world().api.session(sessionId));
        world().model.release(gate);
      }
      const { data, usage } = await turn.event("result");
      expect([data, world().model.requests.length - before]).toEqual([{ n: 2 }, 2]);
      if (!HEADLESS.includes(agent)) return;
      const message = ["message_start", "message_end"];
      const types = turn.events.map(({ type }) => type).filter((type) => type !== "text_delta");
      expect(types).toEqual(["start", ...message, "notice", ...message, "result"]);
      expect(usage.inputTokens).toBe(24_000);
    });

    test("a daemon can stop after either try", async () => {
      const model = agent === "gemini" ? "flash" : undefined;
      const place = { id: "stopped", adapter: agent, model, cwd: await world().project(), env: world().env };
      const body: RunBody = { ...place, prompt: 'json:{"n":1}|{"n":2}', schema: SCHEMA, checksData: true };
      const before = world().model.requests.length;
      const checked = new Set<string>();
      let end: RunEnd | undefined;
      while (!end) {
        // The caller's check of an answer comes after its try has ended, and before anything else.
        for await (const frame of framesOf(world(), body)) {
          if (frame.type === "start") body.rejoin = { sessionId: frame.sessionId, seen: 0 };
          if (frame.type === "result" || frame.type === "error") end = frame;
          else if (frame.type !== "call") body.rejoin!.seen++;
          if (frame.type !== "call") continue;
          const answer = JSON.stringify(frame.input);
          const isError = !answer.includes("2");
          if (checked.has(answer)) {
            await world().api.runs.answer(body.id, frame.callId, { text: "Checked.", isError });
            continue;
          }
          checked.add(answer);
          await world().killDaemon(isError ? "SIGKILL" : "SIGTERM");
          await world().startDaemon();
          break;
        }
      }
      expect([end, checked.size, world().model.requests.length - before]).toMatchObject([{ data: { n: 2 } }, 2, 2]);
      if (HEADLESS.includes(agent)) expect(end.usage?.inputTokens).toBe(24_000);
      expect(listFolder(world().paths.tries)).toEqual([]);
    });
  },
  { also: ["opencode", "qwen", "copilot"] },
);

eachAgent(({ agent, world }) => {
  test("the library's schema refines, transforms and types the data, beside host tools", async () => {
    const { codetap } = await libraryOf(world());
    const options = { adapter: agent, cwd: await world().project(), env: world().env };
    const even = z.number().refine((n) => n % 2 === 0, "must be even");
    const schema = z.object({ n: even.transform(String) });
    const { data } = await codetap.run({ ...options, schema, prompt: 'json:{"n":1}|{"n":2}' }).result();
    expectTypeOf(data).toEqualTypeOf<{ n: string }>();
    expect(data).toEqual({ n: "2" });
    expect(world().model.requests.at(-1)?.prompts.at(-1)).toContain("n: must be even");

    const tools = [{ name: "look", description: "Look.", schema: z.object({}), handler: () => "seen" }];
    const run = codetap.run({ ...options, tools, schema: z.array(z.number()), prompt: callTool(agent, "look", {}) });
    await expect(run.result()).rejects.toMatchObject({
      code: "invalid_output",
      partial: { text: "ok", toolCalls: [{ output: expect.stringContaining("seen") }] },
    });
  });
});
