import { expect, test } from "vitest";
import { z } from "zod";
import type { RunResult } from "../../../src/clients/library/index.ts";
import { eachAgent } from "../../support/each-agent.ts";
import { libraryOf } from "../../support/library.ts";
import { callTool } from "../../support/mcp.ts";
import { MARKER, readLargeFile, requestFor } from "../../support/trim.ts";
import { waitFor } from "../../support/wait.ts";

const ROW = "a row of the report";
const report = {
  name: "report",
  description: "Get the report.",
  schema: z.object({}),
  handler: () => `${ROW}\n`.repeat(100),
};

eachAgent(({ agent, world }) => {
  test("a host tool makes the round trip, the agent trims its result, and the next run's request holds the marker", async () => {
    const { codetap } = await libraryOf(world());
    const where = { cwd: await world().project(), env: world().env, name: "thread", tools: [report] };
    const run = (prompt: string): Promise<RunResult> => codetap.run({ ...where, prompt }).result();

    const { sessionId } = await run(callTool(agent, "report"));
    expect(world().model.requests.at(-1)?.toolResults.join()).toContain(ROW);
    const { toolCalls } = await run(callTool(agent, "trim_tool_output", { all: true }));
    expect(toolCalls).toMatchObject([{ status: "done", output: expect.stringContaining("after this turn") }]);
    await run("say:next");
    expect(requestFor({ world: world() }, "say:next")).toContain(MARKER);
    expect(requestFor({ world: world() }, "say:next")).not.toContain(ROW);

    await codetap.trim.undo(sessionId);
    expect((await codetap.trim.list(sessionId)).calls[0]?.summary).toContain("report");
  });
});

eachAgent(({ world, start }) => {
  test("a run that is queued behind a live session's trim goes to the restarted agent", async () => {
    const { codetap } = await libraryOf(world());
    const chat = await start();
    const large = await readLargeFile(chat, "large");
    await chat.hold("turn");
    const trimmed = codetap.trim.apply(chat.id, { all: true });
    await waitFor("the trim", () => world().api.trim.job(chat.id));
    const run = codetap.run({ resume: chat.id, env: world().env, prompt: "say:scripted" });
    for await (const event of codetap.events()) if (JSON.stringify(event).includes("say:scripted")) break;
    world().model.release("turn");

    expect(await trimmed).toMatchObject({ state: "done", trimmed: { calls: 1 } });
    expect(await run.result()).toMatchObject({ text: "scripted" });
    expect(requestFor(chat, "say:scripted")).not.toContain(large);
  });
});
