import { expect, test } from "vitest";
import { addAccount, keyOf, keysFor } from "../../support/accounts.ts";
import { newChat } from "../../support/commands.ts";
import { sharedPhones } from "../../support/phones.ts";
import { stop } from "../../support/stops.ts";
import { testWorld } from "../../support/test-world.ts";
import { waitFor } from "../../support/world.ts";

const phones = sharedPhones();

test("New, a review and New task offer the accounts, and Settings says which are signed in", async () => {
  const world = await testWorld({ agents: ["claude"], livedIn: true });
  const { cwd } = await newChat(world);
  for (const name of ["work", "side"]) await addAccount(world, "claude", name);
  await world.api.accounts.add({ name: "a-long-name-for-a-personal-plan", adapter: "claude" });
  world.sandbox.writeFile(
    world.paths.config,
    JSON.stringify({ projects: { [cwd]: { accounts: { claude: "work" } } } }),
  );
  const phone = await phones.paired(world);
  const { page } = phone;
  const radio = (name: string, checked?: boolean) => page.getByRole("radio", { name, exact: true, checked });

  await page.goto(`${world.url}/new`);
  await stop(phone, "accounts in New", phone.button("Account: work"));
  await phone.choose("Account", "side");
  await page.getByRole("textbox", { name: "Prompt" }).fill("say:aside");
  await phone.button("Start").tap();
  await phone.replies().getByText("aside").waitFor();
  await stop(phone, "chat of an account", page.getByText("Claude Code (side)"));
  expect(keysFor(world, "say:aside")).toEqual([keyOf("side")]);

  await phone.reviewReply();
  await stop(phone, "accounts in a review", radio("side", true));

  await page.goto(`${world.url}/tasks/new`);
  await phone.button("Account: work").waitFor();
  await phone.choose("Account", "default");
  await page.getByRole("textbox", { name: "Prompt" }).fill("say:done");
  await phone.button("Start").tap();
  expect(await waitFor("the task", async () => (await world.api.tasks.list())[0])).not.toHaveProperty("account");

  await page.goto(`${world.url}/settings`);
  const accounts = page.getByRole("region", { name: "Accounts" });
  await accounts.getByText("Not signed in").scrollIntoViewIfNeeded();
  await stop(phone, "accounts in Settings", accounts.getByText("codetap accounts login"));
  expect(await accounts.getByText("Signed in", { exact: true }).count()).toBe(2);
});

test("New remembers a project's account for that project alone, and does not start before it knows it", async () => {
  const world = await testWorld({ agents: ["claude"] });
  await addAccount(world, "claude", "side");
  const [own, other] = [await world.project(), await world.project()];
  const phone = await phones.paired(world);
  const { page } = phone;
  const openNew = (cwd: string) => page.goto(`${world.url}/new?${new URLSearchParams({ cwd })}`);
  async function start(word: string): Promise<void> {
    await page.getByRole("textbox", { name: "Prompt" }).fill(`say:${word}`);
    await phone.button("Start").tap();
    await phone.replies().getByText(word).waitFor();
  }

  await openNew(own);
  await phone.choose("Account", "side");
  await start("chosen");
  await openNew(other);
  await phone.button("Account: default").waitFor();

  let letThrough = (): void => undefined;
  const held = new Promise<void>((resolve) => (letThrough = resolve));
  await page.route("**/api/accounts?*", (route) => held.then(() => route.continue()));
  await openNew(own);
  await page.getByRole("button", { name: "Add a picture or PDF" }).waitFor();
  await page.getByRole("textbox", { name: "Prompt" }).fill("early");
  expect(await phone.button("Start").isDisabled()).toBe(true);
  letThrough();
  await start("remembered");
  expect(keysFor(world, "say:remembered")).toEqual([keyOf("side")]);
});
