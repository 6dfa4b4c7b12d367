import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import * as mini from "zod/mini";
import type { DaemonEvent, HostTool, Item } from "../../../src/clients/library/index.ts";
import { expectNoAgent, json } from "../../support/commands.ts";
import { eachAgent } from "../../support/each-agent.ts";
import { libraryOf } from "../../support/library.ts";
import { callTool } from "../../support/mcp.ts";
import { REPOSITORY } from "../../support/programs.ts";
import { sharedWorld } from "../../support/shared-world.ts";
import { waitFor } from "../../support/world.ts";

const double: HostTool<{ number: number }> = {
  name: "double",
  description: "Double a number.",
  schema: z.object({ number: z.number().refine((value) => value !== 13, "must not be unlucky") }),
  handler({ number }) {
    if (number === 0) throw new Error("Nothing to double.");
    return number * 2;
  },
};

eachAgent(({ agent, world }) => {
  test("the example's host tool makes the round trip with no approval, and is on record", async () => {
    const cwd = await world().project();
    const host = ["node", join(REPOSITORY, "examples", "host.mjs"), agent];
    const { code, stdout, stderr } = await world().sandbox.run(
      [...host, callTool(agent, "find_order", { number: 7 })],
      { cwd },
    );
    expect({ code, stdout }, stderr).toEqual({
      code: 0,
      stdout: expect.stringMatching(/find_order: done\] .*teapot.*\ndone\n$/),
    });
    expect(world().model.requests.at(-1)?.toolResults.join()).toContain("teapot");
    expect(JSON.stringify(world().model.requests[0]?.body)).toContain("Look up an order");

    const { items } = await json<{ items: Item[] }>(world(), ["show", stderr.trim().split(" ").at(-1)!]);
    const output = '{"item":"teapot","state":"shipped"}';
    expect(items.filter(({ kind }) => kind === "tool")).toMatchObject([{ category: "mcp", status: "done", output }]);
  });

  test("a fork gets a worktree, which is listed and removed", async () => {
    const { codetap } = await libraryOf(world());
    const { env } = world();
    const { sessionId } = await codetap
      .run({ adapter: agent, cwd: await world().project(), prompt: "say:one", env })
      .result();
    const fork = await codetap.sessions.fork(sessionId, { worktree: true, env });
    expect((await codetap.sessions.items(fork.sessionId)).items).toMatchObject([{ text: "say:one" }, { text: "one" }]);
    expect(await codetap.worktrees.list()).toMatchObject([{ worktree: fork.cwd, branch: fork.branch }]);
    await codetap.worktrees.remove(fork.sessionId);
    expect(await codetap.sessions.get(fork.sessionId)).toMatchObject({ state: "saved", missing: "folder" });
  });
});

eachAgent(({ agent, world }) => {
  test("bad arguments and thrown errors go back to the model, and a changing tool follows the mode", async () => {
    const { codetap } = await libraryOf(world());
    const where = { cwd: await world().project(), env: world().env, tools: [double] };
    const call = async (permissionMode: string, name: string, input: object): Promise<unknown[]> => {
      const { toolCalls } = await codetap
        .run({ ...where, permissionMode, prompt: callTool(agent, name, input) })
        .result();
      return [toolCalls[0]?.status, world().model.requests.at(-1)?.toolResults.join()];
    };
    expect(await call("plan", "double", { number: 21 })).toEqual(["done", expect.stringContaining("42")]);
    expect(await call("ask", "double", { number: 13 })).toEqual([
      "failed",
      expect.stringContaining("number: must not be unlucky"),
    ]);
    expect(await call("ask", "double", { number: 0 })).toEqual([
      "failed",
      expect.stringContaining("Nothing to double."),
    ]);
    expect((await call("ask", "start_session", { prompt: "hi" }))[0]).toBe("denied");
    await expectNoAgent(world());
  });
});

describe("the library", () => {
  const world = sharedWorld({ agents: ["claude"] });

  test("an abort stops the turn and the handler that runs, and so does leaving the loop", async () => {
    const { codetap, RunError } = await libraryOf(world());
    const where = { cwd: await world().project(), env: world().env };
    const stop = new AbortController();
    let given: AbortSignal | undefined;
    const wait: HostTool = {
      name: "wait",
      description: "Never ends.",
      schema: mini.object({}),
      handler: (_, { signal }) => new Promise(() => ((given = signal), stop.abort())),
    };
    const run = codetap.run({ ...where, prompt: callTool("claude", "wait"), tools: [wait], signal: stop.signal });
    const error: unknown = await run.result().catch((thrown: unknown) => thrown);
    expect(error).toBeInstanceOf(RunError);
    expect(error).toMatchObject({ code: "cancelled", partial: { toolCalls: [{ summary: "codetap: wait" }] } });
    expect(given?.aborted).toBe(true);

    for await (const event of codetap.run({ ...where, prompt: "hold:left" })) if (event.type === "text_delta") break;
    await expectNoAgent(world());
  });

  test("tools that cannot work are refused by name", async () => {
    const { codetap } = await libraryOf(world());
    const where = { cwd: await world().project(), env: world().env, prompt: "hi" };
    const refusal = (change: Partial<HostTool>): Promise<unknown> =>
      codetap.run({ ...where, tools: [{ ...double, ...change } as HostTool] }).result();
    await expect(refusal({ schema: z.string() })).rejects.toThrow(
      /"double" cannot be used \(it does not describe an object/,
    );
    await expect(refusal({ schema: z.object({ at: z.date() }) })).rejects.toThrow(/"double" cannot be used \(Date/);
    await expect(refusal({ name: "two words" })).rejects.toThrow("letters, digits and underscores");
    await expect(refusal({ name: "list_sessions" })).rejects.toThrow("already a tool named");
    await expectNoAgent(world());
  });

  test("drives a session, hears its events, and refuses host tools for it", async () => {
    const { codetap } = await libraryOf(world());
    const { sessionId } = await codetap.sessions.start({ cwd: await world().project(), env: world().env });
    const stop = new AbortController();
    const heard: DaemonEvent[] = [];
    const listening = (async () => {
      for await (const event of codetap.events({ watch: [sessionId], signal: stop.signal })) heard.push(event);
    })();
    await waitFor("its timeline", () => heard.some(({ type }) => type === "timeline"));
    expect(heard[0]).toMatchObject({ type: "snapshot", sessions: [{ sessionId }] });

    await codetap.sessions.send(sessionId, "run:touch asked");
    const { request } = await waitFor("a request", () => heard.find((event) => event.type === "request.opened"));
    await codetap.requests.answer(request.id, { option: "allow" });
    await waitFor("the call's end", () =>
      heard.some((event) => "item" in event && event.item.kind === "tool" && event.item.status === "done"),
    );
    await expect(codetap.run({ resume: sessionId, prompt: "hi", tools: [double] }).result()).rejects.toMatchObject({
      code: "conflict",
      message: expect.stringContaining("host tools"),
    });
    await codetap.sessions.close(sessionId);
    stop.abort();
    await listening;
    expect(await codetap.sessions.list({ limit: 1 })).toMatchObject({ sessions: [{ sessionId, state: "saved" }] });
  });

  test("has types that a host's compiler can use, and translates the host's own zod for Gemini's API", async () => {
    const cwd = join(world().home, "host");
    mkdirSync(join(cwd, "node_modules"), { recursive: true });
    symlinkSync(REPOSITORY, join(cwd, "node_modules", "codetap"));
    symlinkSync(join(REPOSITORY, "node_modules", "zod"), join(cwd, "node_modules", "zod"));
    const source = `import { connect, tool } from "codetap";
      import { z } from "zod";
      const add = tool({ name: "add", description: "", schema: z.object({ a: z.number() }), handler: ({ a }) => a.length });
      const codetap = await connect();
      const state: "wrong" = (await codetap.sessions.get("id")).state;
      for await (const event of codetap.run({ prompt: "", tools: [add] })) if (event.type === "result") event.text.trim();
      import { toGeminiDeclaration } from "codetap/gemini";
      toGeminiDeclaration(add).parse({}).a.length;`;
    world().sandbox.writeFile(join(cwd, "host.mts"), source);
    const tsc = [join(REPOSITORY, "node_modules", ".bin", "tsc"), "--noEmit", "--strict", "--module", "nodenext"];
    const { stdout } = await world().sandbox.run([...tsc, "host.mts"], { cwd });
    expect(stdout.match(/^\S+\(\d+/gm), stdout).toEqual(["host.mts(3", "host.mts(5", "host.mts(8"]);

    const script = `import { fromGeminiDeclaration, toGeminiDeclaration } from "codetap/gemini";
      import { z } from "zod";
      const { declaration } = toGeminiDeclaration({ name: "a", description: "", schema: z.object({ n: z.int().describe("N") }) });
      console.log(z.toJSONSchema(fromGeminiDeclaration(declaration).schema).properties.n.description);`;
    expect(await world().sandbox.output(["node", "--input-type=module", "-e", script], { cwd })).toBe("N\n");
  });
});
