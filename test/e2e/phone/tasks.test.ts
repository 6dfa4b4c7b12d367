import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Chat } from "../../support/chat.ts";
import { expectTexts } from "../../support/phone.ts";
import { sharedPhones } from "../../support/phones.ts";
import { promptWith } from "../../support/reviews.ts";
import { sharedWorld } from "../../support/shared-world.ts";
import { stop } from "../../support/stops.ts";
import { waitFor } from "../../support/wait.ts";

const SMALL = { viewport: { width: 360, height: 640 } };

const world = sharedWorld({ agents: ["claude", "codex"], config: { tasks: { returns: 0 } } });
const phones = sharedPhones();

test("an unattended task: its set-up is approved, it fails, is retried, meets a conflict, and is discarded", async () => {
  const cwd = await world().project("a-name-that-is-far-too-long-for-one-line-of-a-small-phone");
  const commit = async (name: string, text: string): Promise<void> => {
    world().sandbox.writeFile(join(cwd, name), text);
    for (const args of [
      ["add", "."],
      ["commit", "-m", name],
    ])
      await world().sandbox.output(["git", ...args], { cwd });
  };
  await commit(".codetap.json", '{"setup": "touch set-up.log"}');
  const phone = await phones.paired(world(), SMALL);
  const { page } = phone;
  const state = page.getByRole("region", { name: "State" });
  const sheet = page.getByRole("dialog");

  await page.getByRole("link", { name: "Tasks" }).tap();
  await stop(phone, "empty board", page.getByText("No tasks yet"));
  await page.getByRole("link", { name: "New task" }).tap();
  await phone.button("Browse folders").tap();
  await page.getByRole("textbox", { name: "Folder path" }).fill(cwd);
  await phone.button("Use this folder").tap();
  await page.getByRole("radio", { name: "Codex" }).check();
  await page.getByRole("textbox", { name: "Checks" }).fill("true\n\ncat ../allowed\n");
  await phone.choose("Mode", "Never ask");
  await page.getByRole("textbox", { name: "Prompt" }).fill("write:both.txt");
  await stop(phone, "new task", page.getByText("touch set-up.log"));
  await phone.button("Start unattended").tap();
  await stop(phone, "task that asks for its set-up", phone.request().getByText("touch set-up.log"));
  await phone
    .request()
    .getByRole("button", { name: /^Allow/ })
    .first()
    .tap();
  await state.getByText("Checks: 1 of 2 failed").waitFor();
  // As a notification opens it.
  await page.reload();
  await stop(phone, "failed task", page.getByText("No such file or directory").last());

  await page.goto(world().url);
  const row = page.getByRole("region", { name: "Tasks for you" }).getByRole("link");
  await stop(phone, "home with a task", row);
  expect(await row.innerText()).toMatch(/Failed\s+Unattended/);
  await row.tap();
  const task = (await world().api.tasks.list())[0]!;
  world().sandbox.writeFile(join(task.worktree, "../allowed"), "");
  await phone.button("Retry").tap();
  await state.getByText("Checks: 2 of 2 passed").waitFor();

  await commit("both.txt", "the user's\n");
  await phone.button("Land…").tap();
  await phone.button("Merge").tap();
  await stop(phone, "task with a conflict", phone.button("Hand the conflict to the worker"));
  await expectTexts(state.getByRole("listitem"), ["both.txt"]);
  await phone.button("Hand the conflict to the worker").tap();
  await waitFor("the worker to hear of it", () => promptWith({ world: world() }, "conflict"));
  expect(readFileSync(join(cwd, "both.txt"), "utf8")).toBe("the user's\n");

  await phone.button("More").tap();
  await stop(phone, "task menu", sheet.getByText(task.worktree));
  await phone.button("Remove the task…").tap();
  await stop(phone, "remove sheet", sheet.getByRole("region", { name: "Unmerged commits" }));
  expect(await phone.button("Discard and remove").isDisabled()).toBe(true);
  await sheet.getByRole("checkbox", { name: /^Discard this work/ }).check();
  await phone.button("Discard and remove").tap();
  await page.getByText("No tasks yet").waitFor();
  expect(new Chat(world(), task.sessionId, task.worktree).has(".")).toBe(false);
});

test("a scout's report is on its task, two agents review its reply at once, and another review has its diff", async () => {
  const cwd = await world().project();
  const { worktree } = await world().api.tasks.create({
    cwd,
    adapter: "claude",
    kind: "scout",
    title: "Why so slow?",
    brief: "say:It is **the lock**",
  });
  const phone = await phones.paired(world(), SMALL);
  const { page } = phone;
  await page.getByRole("link", { name: "Tasks", exact: true }).tap();
  const row = page.getByRole("region", { name: "Ready" }).getByRole("link", { name: /Why so slow/ });
  await stop(phone, "board", row);
  await row.tap();
  await stop(phone, "scout's task", page.getByRole("region", { name: "Report" }).getByRole("strong"));

  await phone.button("Chat").tap();
  await phone.reviewReply();
  await page.getByRole("checkbox", { name: "Claude Code" }).check();
  await page.getByRole("textbox", { name: "Instructions" }).fill("hold:both");
  await phone.button("Start 2 reviews").tap();
  const marks = page.getByRole("log").getByRole("article", { name: /^Review by/ });
  await expectTexts(marks, [/Review by Codex\s+Reviewing · the reply/, /Review by Claude Code\s+Reviewing/]);
  world().model.release("both");
  await expectTexts(marks, [/released both\s+Send findings back/, /released both\s+Send findings back/]);
  await stop(phone, "chat with reviews", marks);

  await marks.first().getByRole("link").tap();
  await stop(phone, "chat of a reviewer", page.getByRole("link", { name: /^Read-only review of/ }));
  await page.getByRole("button", { name: /^Model and mode: .*read-only$/ }).waitFor();
  await phone.button("Send findings back").tap();
  await phone.prompts().filter({ hasText: "Codex reviewed your reply" }).waitFor();
  await expectTexts(marks, [/Sent back/, /Send findings back/]);

  for (const name of ["kept.txt", "loose.txt"]) world().sandbox.writeFile(join(worktree, name), "a line\n");
  await world().sandbox.output(["sh", "-c", "git add kept.txt && git commit -m Keep"], { cwd: worktree });
  await phone.button("Changes").tap();
  await page.getByRole("article", { name: "loose.txt" }).waitFor();
  await phone.button("Review…").tap();
  await phone.button("Start review").tap();
  await marks.getByText("Done · the diff").waitFor();
  expect(promptWith({ world: world() }, "The diff")).toMatch(/the lock.*b\/kept\.txt.*b\/loose\.txt/s);

  await page.getByRole("link", { name: /^Its task/ }).tap();
  await phone.button("Remove…").tap();
  await page.getByRole("checkbox", { name: /^Discard this work/ }).check();
  await phone.button("Discard and remove").tap();
  await waitFor("its reviewers to end with it", async () => (await world().api.activeSessions()).length === 0);
});
