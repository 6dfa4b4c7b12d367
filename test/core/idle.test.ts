import { expect, test } from "vitest";
import { ABLE } from "./support/adapters.ts";
import { Rig } from "./support/rig.ts";

test("an idle session is closed and comes back as it was, unless that would lose anything", async () => {
  const rig = await Rig.create({ config: { closeIdleAfterMinutes: 10 } });
  const env = { ...rig.project.env, ONLY_HERE: "mine" };
  const idle = await rig.start({ adapter: ABLE, model: "large", permissionMode: "edit", env });
  const [working, asking, drafting] = [await rig.start(), await rig.start({ prompt: "#ask" }), await rig.start()];
  working.agent.unfinished = ["npm run dev"];
  drafting.agent.hasDraft = true;
  await idle.say("before");
  const { agent, session } = idle;

  await rig.clock.pass(9 * 60_000);
  expect(idle.session.state).toBe("idle");
  await rig.clock.pass(3 * 60_000);
  expect([idle.session.state, idle.session.exit, agent.ending !== undefined]).toEqual(["saved", undefined, true]);

  await idle.say("after");
  const { model, permissionMode, conversationId } = session;
  expect(idle.session).toMatchObject({ model, permissionMode, conversationId });
  expect(idle.agent.launch).toMatchObject({ resume: conversationId, env: { ONLY_HERE: "mine" } });

  await rig.clock.pass(30 * 60_000);
  const live = rig.core.catalog.active().map(({ sessionId }) => sessionId);
  expect(live.toSorted()).toEqual([working, asking, drafting].map(({ id }) => id).toSorted());
});
