import { expect, test } from "vitest";
import { eachAgent } from "../../support/each-agent.ts";
import { callTool } from "../../support/mcp.ts";
import { jobWhere, MARKER, nextRequest, readLargeFile } from "../../support/trim.ts";

eachAgent(
  ({ agent, world, start }) => {
    test("an agent lists and trims its own output unasked, but does not restart under an attached terminal", async () => {
      const chat = await start();
      const large = await readLargeFile(chat, "large");
      const small = await readLargeFile(chat, "small", 30);
      const [heaviest] = (await world().api.trim.list(chat.id)).calls;
      const desk = await chat.desk();
      const { pid } = await chat.session();

      await chat.send(callTool(agent, "list_tool_output", {}));
      expect(await chat.tool("list_tool_output")).toMatchObject({ output: expect.stringContaining(heaviest!.id) });
      await chat.send(callTool(agent, "trim_tool_output", { ids: [heaviest!.id] }));
      expect(await jobWhere(chat, ({ needsConsent }) => needsConsent)).toMatchObject({
        byAgent: true,
        reason: expect.stringContaining("terminal"),
      });
      expect(await nextRequest(chat, "attached")).toContain(large);
      expect(await chat.session()).toMatchObject({ pid });

      await desk.close();
      await jobWhere(chat, ({ state }) => state === "done");
      const request = await nextRequest(chat, "alone");
      expect([MARKER, large, small].map((text) => request.includes(text))).toEqual([true, false, true]);
    });
  },
  { also: ["opencode"] },
);
