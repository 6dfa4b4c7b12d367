import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Chat } from "../../support/chat.ts";
import { PROJECT_CONFIG } from "../../support/monorepo.ts";
import { expectTexts } from "../../support/phone.ts";
import { sharedPhones } from "../../support/phones.ts";
import { sharedPushService } from "../../support/push-service.ts";
import { promptWith } from "../../support/reviews.ts";
import { stop } from "../../support/stops.ts";
import { commitFiles, git } from "../../support/tasks.ts";
import { testWorld } from "../../support/test-world.ts";
import { Tray } from "../../support/tray.ts";
import { png } from "../../support/uploads.ts";
import { waitFor } from "../../support/wait.ts";

/** Its output is what the scripted model does next, as a real one would fix what a check complains of. */
const CHECK = "test -f form.html || { echo write:form.html; exit 1; }";

const service = await sharedPushService();
const phones = sharedPhones();

test("a picture becomes a spec, Gemini builds it until the check passes, Codex reviews it, and it lands", async () => {
  const world = await testWorld({ agents: ["gemini", "codex"], livedIn: true, env: service.env });
  const cwd = await world.monorepo("shop");
  await commitFiles(world, cwd, { ".codetap.json": JSON.stringify(PROJECT_CONFIG) });
  const phone = await phones.paired(world);
  const { page } = phone;
  const link = (name: string | RegExp) => page.getByRole("link", { name });
  const textbox = (name: string) => page.getByRole("textbox", { name, exact: true });
  const state = page.getByRole("region", { name: "State" });
  const criteria = page.getByRole("list", { name: "Criteria" });
  const tray = await Tray.turnOn(phone, service);
  await tray.offerAllow();
  await phone.button("Back").tap();

  // A spec from a picture.
  await link("Specs").tap();
  await phone.button("Browse folders").tap();
  await textbox("Folder path").fill(cwd);
  await phone.button("Use this folder").tap();
  await link("New spec").tap();
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), phone.button("Pictures").tap()]);
  await chooser.setFiles({ name: "design.png", mimeType: "image/png", buffer: png(390, 200) });
  await page.getByRole("list", { name: "Files to attach" }).waitFor();
  await textbox("What is wanted").fill("A sign-in form");
  await phone.button("Create").tap();
  await phone.button("Edit").tap();
  await phone.button("Add a criterion").tap();
  await textbox("What must be true").last().fill("The form exists");
  await textbox("Command that proves it").last().fill(CHECK);
  await phone.button("Save").tap();
  await page.getByRole("dialog").waitFor({ state: "detached" });
  await criteria.getByText("The form exists").waitFor();
  await phone.button("Approve…").tap();
  await phone.button("Approve").tap();

  // A worker in its own worktree, whose command is allowed from a notification.
  await link("Start a task").tap();
  await page.getByRole("radio", { name: /^A sign-in form/, checked: true }).waitFor();
  await page.getByRole("radio", { name: "Gemini CLI" }).check();
  await textbox("Prompt").fill("run:touch style.css");
  await stop(phone, "new task from a spec", phone.button("Base branch: main"));
  await phone.setHidden(true);
  await phone.button("Start").tap();
  for (const body of [PROJECT_CONFIG.setup, ...PROJECT_CONFIG.checks]) {
    const { id } = await waitFor(body, async () =>
      (await world.api.requests()).find(({ tool }) => tool?.input === body),
    );
    await world.api.answer(id, { option: "allow" });
  }
  await tray.expectShowing([{ body: "touch style.css" }]);
  await tray.tap("allow");
  await phone.setHidden(false);
  const task = (await world.api.tasks.list())[0]!;
  const worker = new Chat(world, task.sessionId, task.worktree);
  expect(promptWith(worker, "run:touch style.css")).toMatch(/The form exists.*design\.png/s);

  // It says that it is done, but the check fails and goes back to it. Its edit is allowed at the desk.
  await worker.request("approval", "form.html");
  await criteria.getByText("write:form.html", { exact: true }).waitFor();
  await state.getByText("Checks: 1 of 2 failed").waitFor();
  await stop(phone, "task with a failed check", phone.request());
  const desk = await world.desk(["attach", task.sessionId]);
  await desk.approve();
  await desk.close();
  await state.getByText("Ready", { exact: true }).waitFor();
  await state.getByText("Checks: 2 of 2 passed").waitFor();
  await stop(phone, "task that is ready", page.getByRole("article", { name: "form.html" }).getByText("hello"));

  // Another vendor's agent reviews the diff, and one tap sends its findings back.
  await phone.button("Review…").tap();
  await page.getByRole("checkbox", { name: "Codex", checked: true }).waitFor();
  await textbox("Instructions").fill("say:The form has no label.");
  await stop(phone, "review sheet", phone.button("Start review"));
  await phone.button("Start review").tap();
  const review = page.getByRole("article", { name: "Review by Codex" });
  await stop(phone, "task with a review", phone.button("Send findings back", review));
  await review.getByText("The form has no label.", { exact: true }).waitFor();
  expect(world.model.requests.findLast(({ agent }) => agent === "codex")?.prompts.at(-1)).toMatch(
    /The form exists.*\+\+\+ b\/form\.html\n.*\n\+hello/s,
  );
  await phone.button("Send findings back").tap();
  await phone.button("Chat").tap();
  await phone
    .prompts()
    .filter({ hasText: /Codex reviewed your changes.*The form has no label/s })
    .waitFor();
  await stop(phone, "chat of a worker", review.getByText("Sent back"));
  await worker.replied("ok");
  await waitFor("the checks after that turn", async () => {
    const { state: now, report } = await world.api.tasks.get(task.taskId);
    return now === "ready" && report === "ok";
  });

  // It lands on a base that has moved on, without what the set-up made, and its worktree goes.
  expect(JSON.stringify(world.model.requests)).not.toContain("TOKEN=local\\n");
  await commitFiles(world, cwd, { "packages/web/page.txt": "newer\n" });
  await link(/^Its task/).tap();
  await state.getByText("1 commit behind main").waitFor();
  await phone.button("Land…").tap();
  await stop(phone, "land sheet", page.getByRole("radio", { name: /^Open a pull request/, disabled: true }));
  await phone.button("Merge").tap();
  await state.getByText("Merged into main.").waitFor();
  expect(readFileSync(join(cwd, "form.html"), "utf8")).toBe("hello\n");
  expect(await git(world, cwd, "diff", "--name-only", "main^1", "main")).toBe("form.html\nstyle.css\n");
  expect(await world.api.specs.list(cwd)).toMatchObject([{ status: "done" }]);
  await phone.button("Remove…").tap();
  await phone.button("Remove").tap();
  await expectTexts(page.getByRole("heading", { level: 2 }), ["No tasks yet"]);
  expect(worker.has(".")).toBe(false);
  await waitFor("its agents to end", async () => (await world.api.activeSessions()).length === 0);
  await page.goto(world.url);
  await link(/A sign-in form.*Landed/s)
    .first()
    .waitFor();
}, 240_000);
