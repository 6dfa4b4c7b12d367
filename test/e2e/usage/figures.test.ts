// The plan's figures and the tokens of each real CLI. The model's own log says how many replies there were.
import { expect, test } from "vitest";
import { totalOf } from "../../../src/protocol/usage-totals.ts";
import type { RunResult } from "../../../src/protocol/run.ts";
import type { Limit, LimitWindow, UsageReport } from "../../../src/protocol/usage.ts";
import { Chat } from "../../support/chat.ts";
import { json, printed } from "../../support/commands.ts";
import { allAgents } from "../../support/each-agent.ts";
import { FACTS } from "../../support/facts.ts";
import { SUBSCRIBER } from "../../support/homes.ts";
import { libraryOf } from "../../support/library.ts";
import { waitFor } from "../../support/world.ts";

const REPLY_TOKENS = 12_020;

allAgents(
  ({ agent, displayName, world }) => {
    const { limit, tellsCost, forks } = FACTS[agent];
    const began = Math.floor(Date.now() / 1000);
    const limitNow = async (): Promise<Limit | undefined> => (await world().api.usage({ wait: true })).limits[0];

    /** Gives the windows as CodeTap should show them. */
    function use(usedPercent: number): LimitWindow[] {
      const windows = [
        { minutes: 300, usedPercent, resetsAt: began + 7200 },
        { minutes: 10_080, usedPercent: 7, resetsAt: began + 200_000 },
      ];
      world().model.setPlan(agent, windows);
      return windows.map((window) => ({ ...window, resetsAt: window.resetsAt * 1000 }));
    }

    test("each reply counts once, with subagents, resumes and forks, and a cost only if the agent reports it", async () => {
      const cwd = await world().project("shop");
      const run = (...args: string[]): Promise<{ sessionId: string }> =>
        json(world(), ["run", "--adapter", agent, "--mode", "edit", ...args], { cwd });
      const { sessionId } = await run("think:one");
      await run("--resume", sessionId, "write:a.txt");
      const chat = new Chat(world(), sessionId, cwd);
      await chat.send("sub:say:kid");
      await waitFor("the subagent's call", () => world().model.subagentRequests.length > 0);
      await chat.replied("done");
      for (const command of forks) {
        const { conversationId } = await chat.until("idle");
        await chat.send(command);
        await chat.sessionWhere("another conversation", (session) => session.conversationId !== conversationId);
        await chat.say(`after ${command.slice(1)}`);
      }
      await chat.say("last");
      await chat.close();

      const { requests, subagentRequests, sideRequests } = world().model;
      const replies = requests.length + subagentRequests.length;
      const { days, counting } = await json<UsageReport>(world(), ["usage"]);
      const total = totalOf(days);
      expect({ counting, replies: total.totalTokens / REPLY_TOKENS }).toEqual({ counting: false, replies });
      for (const day of days) expect(day).toMatchObject({ adapter: agent, project: { path: cwd, name: "shop" } });
      const { model } = requests[0] ?? {};
      expect(days.map((day) => day.model?.split("/").at(-1))).toContain(model);
      expect(await printed(world(), ["usage", "--by", "project"])).toMatch(/^shop +\d+(\.\d)?K/m);
      if (!tellsCost) return expect(total.costUsd).toBeUndefined();
      // Its cost also covers the calls that it does not save, such as for a title.
      const priced = await json<RunResult>(world(), ["run", "say:price"], { cwd });
      // A run in a session has no cost of its own.
      const price = priced.usage.costUsd ?? (await world().api.session(priced.sessionId)).usage.costUsd!;
      const paid = (totalOf(days.filter((day) => day.model?.split("/").at(-1) === model)).costUsd ?? 0) / price;
      expect(Number(paid.toFixed(3))).toBeGreaterThanOrEqual(replies);
      expect(Number(paid.toFixed(3))).toBeLessThanOrEqual(
        replies + sideRequests.filter((side) => side.model === model).length,
      );
    });

    test.runIf(!limit.hasFigures)("it is said to give no figure", async () => {
      expect(await limitNow()).toMatchObject({ windows: [], note: `${displayName} gives no figure for its limits.` });
    });

    test.runIf(limit.hasFigures)(
      "the plan's figures come from a session, a run and the limit, and outlast a kill",
      async () => {
        expect(await limitNow()).toMatchObject({ windows: [], note: expect.stringContaining("No figure yet") });
        const chat = await Chat.start(world(), agent);
        const [first, asked] = [use(42), Date.now()];
        await chat.say("one");
        await expect.poll(limitNow, { timeout: 20_000 }).toMatchObject({ account: "default", windows: first });
        expect((await limitNow())?.reportedAt).toBeGreaterThan(asked);

        const second = use(57);
        await printed(world(), ["run", "--adapter", agent, "say:two"], { cwd: chat.cwd });
        expect((await json<UsageReport>(world(), ["usage"])).limits).toMatchObject([
          { adapter: agent, windows: second },
        ]);

        // The session still holds the older figure, and tells of it again.
        await world().killDaemon();
        await world().startDaemon();
        await chat.until("idle");
        await world().api.configure(chat.id, { permissionMode: "edit" });
        expect(await printed(world(), ["usage"])).toMatch(
          /5-hour limit +\S+ 57% used +resets .+\n +Weekly limit +\S+ 7% used/,
        );

        const spent = use(100);
        await chat.send("say:three");
        const reached = { resetsAt: spent[0]?.resetsAt };
        await expect.poll(limitNow, { timeout: 20_000 }).toMatchObject({ windows: spent, reached });
      },
    );

    test.runIf(limit.savesFigures)("a figure is read from a conversation that ran without CodeTap", async () => {
      const windows = use(63);
      await world().sandbox.output([agent, "exec", "say:alone"], { cwd: await world().project() });
      const { codetap } = await libraryOf(world());
      await expect.poll(() => codetap.usage(), { timeout: 20_000 }).toMatchObject({ limits: [{ windows }] });
    });
  },
  { also: ["opencode"], env: SUBSCRIBER },
);
