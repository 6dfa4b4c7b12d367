// Whatever the order of messages, stops, holds, failures, full disks and crashes, the promises hold.
import fc from "fast-check";
import { expect, test } from "vitest";
import { isDiskFull } from "../../src/platform/disk.ts";
import { CodeTapError } from "../../src/protocol/errors.ts";
import { type Chat, Rig } from "./support/rig.ts";

const STEPS = ["", "", "#hold", "#ask", "#fail", "#limit", "#background", "#hold #fail", "#die"];

const Action = fc.oneof(
  { weight: 6, arbitrary: fc.record({ do: fc.constant("send"), steps: fc.constantFrom(...STEPS) }) },
  { weight: 6, arbitrary: fc.record({ do: fc.constant("wait"), ms: fc.constantFrom(1, 2, 3, 5, 8, 13, 40, 2500) }) },
  { weight: 2, arbitrary: fc.record({ do: fc.constant("crash"), ms: fc.constantFrom(0, 7, 100) }) },
  { weight: 1, arbitrary: fc.record({ do: fc.constant("fill"), writes: fc.nat(6) }) },
  {
    weight: 6,
    arbitrary: fc.record({
      do: fc.constantFrom("go on", "answer", "stop", "escape", "close", "release", "hold", "free"),
    }),
  },
);
type Action = typeof Action extends fc.Arbitrary<infer T> ? T : never;

/** Calls are not waited for, so that they overlap as those of several clients do. */
async function act(rig: Rig, chat: Chat, action: Action, sent: string[]): Promise<void> {
  const { sessions, controls, queue } = rig.core;
  const agent = [...rig.machine.agents.values()].findLast(({ ending }) => !ending);
  const call = (work: () => unknown): void =>
    void (async () => work())().catch((error: unknown) => {
      if (!(error instanceof CodeTapError) && !isDiskFull(error)) rig.errors.push(String(error));
    });
  switch (action.do) {
    case "send": {
      const text = `m${rig.model.nextId()} ${action.steps}`.trim();
      return call(() => sessions.send(chat.id, { id: text, text }, true).then(() => sent.push(text)));
    }
    case "wait":
      return rig.clock.pass(action.ms);
    case "crash":
      return rig.crash(() => rig.clock.pass(action.ms));
    case "fill":
      rig.daemon.db.room = action.writes;
      return;
    case "free":
      rig.daemon.db.room = Infinity;
      return call(() => queue.release(chat.id, "feature"));
    case "hold":
      return call(() => queue.hold(chat.id, { owner: "feature", reason: "Waiting for a feature" }));
    case "go on":
      return agent?.goOn();
    case "escape":
      return agent?.interrupt();
    case "answer":
      for (const { id, options } of chat.requests) call(() => controls.answer(id, { option: options.at(-1)!.id }));
      return;
    case "stop":
      return call(() => controls.stop(chat.id));
    case "close":
      return call(() => sessions.close(chat.id));
    case "release":
      return call(() => controls.releaseQueue(chat.id));
  }
}

test("each message arrives once or is shown as not delivered, and each turn is stored as it ended", async () => {
  const property = fc.asyncProperty(fc.array(Action, { minLength: 5, maxLength: 40, size: "max" }), async (actions) => {
    const rig = await Rig.create();
    try {
      const chat = await rig.start();
      const sent: string[] = [];
      for (const action of actions) {
        await act(rig, chat, action, sent);
        expect([...rig.machine.agents.values()].filter(({ ending }) => !ending).length).toBeLessThanOrEqual(1);
      }
      // The user comes back, and does whatever is asked of them.
      const isBusy = (): boolean =>
        chat.queue.some(({ state }) => state === "queued" || state === "sent") ||
        chat.session.state === "busy" ||
        chat.requests.length > 0;
      for (let round = 0; round <= actions.length && (round < 2 || isBusy()); round++) {
        for (const step of ["free", "answer", "release", "go on"] as const) await act(rig, chat, { do: step }, sent);
        await rig.clock.pass(25_000);
      }

      // Only a prompt that a limit kept from the model goes again.
      const heard = rig.model.turns.filter(({ outcome }) => outcome !== "limited").map(({ prompt }) => prompt);
      expect(new Set(heard).size).toBe(heard.length);
      for (const text of sent) {
        const { state } = rig.core.outbox.get(chat.id, text);
        expect(rig.prompts.includes(text) ? ["delivered", "unconfirmed"] : ["unconfirmed", "failed"], text).toContain(
          state,
        );
      }
      for (const { messageId, outcome, cause } of chat.turns) {
        // What goes after a limit can repeat a text.
        const text = rig.core.outbox.find(chat.id, messageId ?? "")?.text;
        const truths = rig.model.turns.filter(({ prompt }) => prompt === text).map((turn) => turn.outcome);
        expect(outcome).not.toBe("running");
        // What an agent does after the last daemon has let go of it is not in our journal.
        if (messageId && cause !== "agent_ended") expect(truths, messageId).toContain(outcome);
      }
      const delivered = sent.filter((text) => rig.core.outbox.get(chat.id, text).state === "delivered");
      expect(
        chat.turns
          .map(({ messageId }) => messageId ?? "")
          .filter((id) => delivered.includes(id))
          .toSorted(),
      ).toEqual(delivered.toSorted());

      const { view } = rig.daemon;
      const { messages, requests } = rig.core.catalog.snapshot();
      expect([view.messages, view.requests]).toEqual([messages, requests]);
      if (view.sessions[chat.id])
        expect(view.sessions[chat.id]).toMatchObject({ state: chat.session.state, lastTurn: chat.session.lastTurn });
    } finally {
      await rig.dispose();
    }
  });
  await fc.assert(property, { seed: 14, numRuns: Number(process.env.TEST_RUNS ?? 100) });
}, 600_000);
