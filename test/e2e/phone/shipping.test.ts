// Shipping from the app, against a bare remote and the stand-in for gh.
import { join } from "node:path";
import { expect, test } from "vitest";
import { Chat } from "../../support/chat.ts";
import { GitHub } from "../../support/github.ts";
import { sharedPhones } from "../../support/phones.ts";
import { sharedWorld } from "../../support/shared-world.ts";
import { stop } from "../../support/stops.ts";
import { commitFiles, Job } from "../../support/tasks.ts";

const SMALL = { viewport: { width: 360, height: 640 } };
const BRANCH = "a-name-that-is-far-too-long-for-one-line-of-a-small-phone";

const world = sharedWorld({ agents: ["claude"] });
const phones = sharedPhones();

async function onGitHub(): Promise<{ cwd: string; hub: GitHub }> {
  const cwd = await world().project();
  return { cwd, hub: new GitHub(world(), cwd, world().env.PATH!) };
}

test("a session gets a branch and a pull request, and its agent the comment that the user ticks", async () => {
  const { cwd, hub } = await onGitHub();
  await commitFiles(world(), cwd, { "cart.ts": "export const total = 1;\n" });
  world().sandbox.writeFile(join(cwd, "notes.txt"), "Not committed\n");
  const chat = await Chat.start(world(), "claude", { cwd });
  const phone = await phones.inChat(chat, SMALL);
  const { page } = phone;
  const sheet = page.getByRole("dialog");
  await phone.button("Changes").tap();
  await page.getByText("1 ahead of origin/main").waitFor();
  await phone.button("Ship…").tap();
  await stop(phone, "ship", sheet.getByText("Make a new branch first"));
  await phone.button("New branch…").tap();
  await sheet.getByRole("textbox", { name: "Branch name" }).fill(BRANCH);
  await stop(phone, "new branch", phone.button("Make the branch"));
  await phone.button("Make the branch").tap();
  await sheet.getByText("not pushed").waitFor();
  await phone.button("Open pull request…").tap();
  await sheet.getByRole("textbox", { name: "Description" }).fill("Typed with care");
  await page.reload();
  await phone.button("Ship…").tap();
  await phone.button("Open pull request…").tap();
  expect(await sheet.getByRole("textbox", { name: "Description" }).inputValue()).toBe("Typed with care");
  await sheet.getByRole("checkbox", { name: "Open it as a draft" }).check();
  await stop(phone, "new pull request", phone.button("Push and open"));
  await phone.button("Push and open").tap();
  await sheet.waitFor({ state: "detached" });
  expect(hub.pull).toMatchObject({ branch: BRANCH, base: "main", title: "Add cart.ts", draft: true });

  hub.runJob("lint", "SUCCESS");
  hub.runJob("test", "FAILURE", "Expected 2, got 1");
  hub.commentOn("cart.ts", 1, hub.said("ann", "Use the sum, as in @README.md <img src=x>"));
  hub.commentOn("cart.ts", 1, hub.said("bob", "Leave this one out"));
  await page.getByRole("button", { name: /^Pull request #1/ }).tap();
  await phone.button("Ask GitHub now").tap();
  await sheet.getByRole("checkbox", { name: "Send the comment of ann" }).check();
  await stop(phone, "pull request", sheet.getByText("<img src=x>"));
  await phone.button("Send 1 to the agent").tap();
  await sheet.getByText("sent", { exact: true }).waitFor();
  await expect.poll(() => chat.texts("user"), { timeout: 60_000 }).toEqual([expect.stringContaining("Use the sum")]);
  expect((await chat.texts("user"))[0]).not.toContain("Leave this one out");
  await phone.button("Done", sheet).tap();

  await commitFiles(world(), cwd, { "cart.ts": "export const total = 2;\n" });
  await phone.button("Refresh").tap();
  await stop(phone, "changes with a pull request", page.getByText("1 ahead of origin · 2 ahead of origin/main"));
  await phone.button("Ship…").tap();
  await phone.button(`Push to origin/${BRANCH}`).tap();
  await sheet.waitFor({ state: "detached" });
  expect(hub.git(["show", `${BRANCH}:cart.ts`])).toContain("total = 2");

  const desktop = await phones.inChat(chat, {
    viewport: { width: 1440, height: 900 },
    isMobile: false,
    hasTouch: false,
  });
  await stop(desktop, "desktop changes with a pull request", desktop.page.getByText("2 ahead of origin/main"));
});

test("a task's failing check goes to its worker, and it lands when its pull request is merged", async () => {
  const { cwd, hub } = await onGitHub();
  const job = await Job.create(world(), { cwd, brief: "write:a.txt", permissionMode: "edit", checks: ["ls a.txt"] });
  await job.until("ready");
  const phone = await phones.paired(world(), SMALL);
  const { page } = phone;
  const state = page.getByRole("region", { name: "State" });
  await page.goto(`${world().url}/tasks/${job.id}`);
  await phone.button("Land…").tap();
  await page.getByRole("radio", { name: /^Open a pull request/ }).check();
  await phone.button("Push and open").tap();
  await state.getByText("Proposed").waitFor();

  // The scripted model cannot fix anything, so the user does. That is pushed only when they land it.
  job.write("a.txt", "fixed\n");
  hub.runJob("test", "FAILURE", "Expected fixed, got hello");
  await phone.button("Ask GitHub now").tap();
  await page.getByText("The fix was not pushed").waitFor();
  await world().api.tasks.land(job.id, { how: "pull-request" });
  const { branch } = await job.where(
    "the fix",
    (task) => task.state === "proposed" && hub.git(["show", `${task.branch}:a.txt`]) === "fixed",
  );
  expect(await job.heard("Expected fixed, got hello")).toBe(1);
  hub.runJob("test", "SUCCESS");
  await phone.button("Ask GitHub now").tap();
  await stop(phone, "proposed task", page.getByText("1 check passed"));

  expect(hub.pull.branch).toBe(branch);
  hub.merge();
  await phone.button("Ask GitHub now").tap();
  await stop(phone, "task whose pull request is merged", state.getByText("Merged into main."));
});
