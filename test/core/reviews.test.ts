import { expect, test } from "vitest";
import type { Review, ReviewBody } from "../../src/protocol/review.ts";
import { BARE } from "./support/adapters.ts";
import { Chat, Rig, type RigOptions } from "./support/rig.ts";

/** A session with one reply, whose reviewers take these steps. */
async function reviewed(steps: string, options?: RigOptions) {
  const rig = await Rig.create(options);
  const chat = await rig.start();
  await chat.say("work");
  rig.model.script = (prompt) => (prompt.includes("Be brief") && !prompt.includes("echo: Review") ? steps : "");
  const ask = async (body: Partial<ReviewBody> = {}, askedBy?: string): Promise<Chat> => {
    const started = rig.work.reviews.start(chat.id, { subject: "reply", instructions: "Be brief", ...body }, askedBy);
    return new Chat(rig, (await rig.settle(started)).sessionId);
  };
  const ended = ({ id }: Chat): Promise<Review> =>
    rig.until(
      "the review",
      () => !["working", "waiting"].includes(rig.work.reviews.get(id).state) && rig.work.reviews.get(id),
    );
  return { rig, chat, ask, ended };
}

test("an agent that cannot be kept read-only is never a reviewer", async () => {
  const { ask } = await reviewed("");
  await expect(ask({ adapter: BARE })).rejects.toThrow("Bare cannot be kept from changing files");
  expect((await ask()).agent.launch.readOnly).toBe(true);
});

test("the findings are the reply after the last tool call, and go back once", async () => {
  const { rig, chat, ask, ended } = await reviewed("#tools:2");
  const reviewer = await ask();
  expect(await ended(reviewer)).toMatchObject({
    state: "done",
    findings: expect.stringMatching(/^echo: .*Be brief$/s),
    sent: false,
  });
  for (const _ of [1, 2])
    expect(await rig.settle(rig.work.reviews.sendBack(reviewer.id))).toMatchObject({ sent: true });
  await rig.clock.pass(8 * 24 * 3600_000);
  await rig.settle(rig.work.reviews.sendBack(reviewer.id));
  await rig.clock.pass(1000);
  expect([chat.turns.length, reviewer.session.state]).toEqual([2, "saved"]);
});

test.each([
  ["#fail", "failed", "overloaded"],
  ["#limit", "failed", "limit was reached"],
  ["#die", "failed", "status 1"],
  ["#hold", "stopped", "stopped before it had an answer"],
])("a reviewer's %s leaves no findings, and never half a reply", async (steps, state, words) => {
  const { rig, ask, ended } = await reviewed(steps);
  const reviewer = await ask();
  if (state === "stopped") await rig.until("half a reply", () => reviewer.session.step === "Writing");
  if (state === "stopped") await rig.settle(rig.core.controls.stop(reviewer.id));
  const review = await ended(reviewer);
  expect([review.state, review.reason, review.findings]).toEqual([state, expect.stringContaining(words), undefined]);
});

test("a session that waits for its review is not closed for being idle, and hears of it after a crash", async () => {
  const { rig, chat, ask } = await reviewed("#hold", { config: { closeIdleAfterMinutes: 1 } });
  const reviewer = await ask({ sendBack: true }, chat.id);
  await rig.clock.pass(10 * 60_000);
  expect(chat.session.state).toBe("idle");
  const { agent } = reviewer;
  rig.model.script = () => "";
  await rig.crash(() => (agent.goOn(), rig.clock.pass(100)));
  await rig.until("the findings", () => chat.turns[1]?.outcome === "completed");
  await rig.clock.pass(10 * 60_000);
  expect([chat.turns.length, chat.session.state]).toEqual([2, "saved"]);
});
