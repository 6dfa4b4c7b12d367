import { join } from "node:path";
import { expect, test } from "vitest";
import { sharedPhones } from "../../support/phones.ts";
import { REPOSITORY } from "../../support/programs.ts";
import { stop } from "../../support/stops.ts";
import { testWorld } from "../../support/test-world.ts";

const ADDED = ["goose", "amp", "cline", "kiro", "droid", "auggie", "an-agent-with-a-rather-long-name"];

const phones = sharedPhones();

test("ten agents fit New on a small phone, and an added one is labelled before it starts", async () => {
  const acp = ["node", join(REPOSITORY, "test", "support", "acp-agent.mjs")];
  const world = await testWorld({ config: { adapters: Object.fromEntries(ADDED.map((id) => [id, { acp }])) } });
  const cwd = await world.project();
  const phone = await phones.paired(world, { viewport: { width: 360, height: 640 } });
  const { page } = phone;
  await page.goto(`${world.url}/new?cwd=${encodeURIComponent(cwd)}`);
  const agents = page.getByRole("group", { name: "Agent", exact: true }).getByRole("radio");
  await agents.last().check();
  expect(await agents.count()).toBe(10);
  await stop(phone, "New with ten agents", page.locator(".launcher-error").getByText(/ask/));
});
