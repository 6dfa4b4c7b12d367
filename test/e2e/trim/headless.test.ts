import { expect, test } from "vitest";
import { z } from "zod";
import type { RunResult } from "../../../src/clients/library/index.ts";
import { eachAgent } from "../../support/each-agent.ts";
import { libraryOf } from "../../support/library.ts";
import { callTool } from "../../support/mcp.ts";
import { MARKER, requestFor } from "../../support/trim.ts";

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
