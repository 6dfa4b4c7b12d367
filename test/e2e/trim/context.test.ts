import { expect, test } from "vitest";
import type { TrimListing } from "../../../src/protocol/trim.ts";
import { eachAgent } from "../../support/each-agent.ts";
import { jobWhere, MARKER, nextRequest, readLargeFile, requestFor } from "../../support/trim.ts";

const ID_PAIRS = /"(?:id|tool_use_id|call_id)":"(?:toolu_|call_|run_shell)[^"]+"/g;

eachAgent(
  ({ world, start }) => {
    test("trim: it waits for the turn, two resumed requests hold the marker, and undo brings the output back", async () => {
      const { api, model } = world();
      const chat = await start();
      const argument = "x".repeat(600);
      const large = await readLargeFile(chat, "large", 300, ` && test -n ${argument}`);
      const small = await readLargeFile(chat, "small", 30);
      const before = requestFor(chat, "run:cat small.txt");
      const ids = (await chat.items()).map(({ id }) => id);

      const listed = await world().cli(["trim", chat.id, "--json"]);
      const { calls } = JSON.parse(listed.stdout) as TrimListing;
      const [heaviest] = calls;
      expect(calls.map(({ summary }) => summary.slice(0, 9))).toEqual(["cat large", "cat small"]);
      expect(heaviest?.bytes).toBeGreaterThan(4000);
      expect(ids).toEqual(expect.arrayContaining(calls.map(({ id }) => id)));

      await chat.hold("turn");
      const { pid } = await chat.session();
      const trimming = world().cli(["trim", chat.id, "--item", heaviest!.id]);
      await jobWhere(chat, ({ state }) => state === "waiting");
      await chat.send("say:queued");
      expect(await chat.session()).toMatchObject({ state: "busy", pid });
      model.release("turn");
      expect(await trimming).toMatchObject({ code: 0, stdout: expect.stringContaining("Trimmed 1 tool call") });
      await chat.replied("queued");

      await chat.close();
      for (const request of [requestFor(chat, "say:queued"), await nextRequest(chat, "second")]) {
        expect(request).toContain(MARKER);
        expect(request).not.toContain(large);
        expect(request).toContain(small);
        // It is in the prompt, and no longer in the call.
        expect(request.split(argument)).toHaveLength(2);
        expect(request.match(ID_PAIRS)).toEqual(before.match(ID_PAIRS));
      }
      expect(chat.modelSaw("say:second")).toEqual([
        ...chat.modelSaw("run:cat small.txt")!,
        "hold:turn",
        "say:queued",
        "say:second",
      ]);
      expect((await chat.items()).map(({ id }) => id).slice(0, ids.length)).toEqual(ids);

      expect(await api.trim.undo(chat.id)).toMatchObject({ state: "done" });
      const restored = await nextRequest(chat, "restored");
      expect(restored).not.toContain(MARKER);
      expect(restored.split(large)).toHaveLength(before.split(large).length);
      expect(restored.split(argument)).toHaveLength(3);
      expect(chat.modelSaw("say:restored")).toEqual([...chat.modelSaw("say:second")!, "say:restored"]);
    });
  },
  { also: ["opencode"] },
);
