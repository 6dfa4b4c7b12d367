import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { SpecTable } from "../../../src/features/specs/table.ts";
import { repositoryId } from "../../../src/platform/repository-id.ts";
import { Database } from "../../../src/platform/sqlite/database.ts";
import { specPath } from "../../../src/protocol/spec-text.ts";
import { expectTexts } from "../../support/phone.ts";
import { sharedPhones } from "../../support/phones.ts";
import { sharedWorld } from "../../support/shared-world.ts";
import { approvedSpec, DESCRIBED, describingModel, LOGIN_FORM, TOKENS } from "../../support/specs.ts";
import { stop } from "../../support/stops.ts";
import { Job } from "../../support/tasks.ts";
import { png } from "../../support/uploads.ts";
import { landingOf } from "../../unit/specs/support.ts";

const SMALL = { viewport: { width: 360, height: 640 } };
const world = sharedWorld({ agents: ["claude"], model: { improvise: describingModel(() => "claude") } });
const phones = sharedPhones();

test("a photo and a sentence become a spec, which is described, edited, approved and checked", async () => {
  const cwd = await world().project("shop", { trusted: false });
  world().sandbox.writeFile(join(cwd, "src/login-form.tsx"), LOGIN_FORM);
  const phone = await phones.paired(world(), SMALL);
  const { page } = phone;
  const sheet = page.getByRole("dialog");
  const photo = await page.screenshot({ type: "jpeg" });

  await page.getByRole("link", { name: "Specs" }).tap();
  await phone.button("Browse folders").tap();
  await page.getByRole("textbox", { name: "Folder path" }).fill(cwd);
  await phone.button("Use this folder").tap();
  await page.getByText("No specs yet").waitFor();
  await page.getByRole("link", { name: "New spec" }).tap();
  for (const [tile, file] of [
    ["Camera", { name: "IMG 0001.jpeg", mimeType: "image/jpeg", buffer: photo }],
    ["PDF or tokens", { name: "tokens.json", mimeType: "application/json", buffer: Buffer.from(TOKENS) }],
  ] as const) {
    const [chooser] = await Promise.all([page.waitForEvent("filechooser"), phone.button(tile).tap()]);
    await chooser.setFiles(file);
    await phone.button(`Remove ${file.name}`).waitFor();
  }
  // The app promises that a reload keeps drafts. The files are stored a moment after they show.
  await expect.poll(() => page.evaluate(storedFiles, "draft.spec")).toContain("tokens.json");
  await page.reload();
  await phone.button("Remove IMG 0001.jpeg").waitFor();
  await page.getByRole("radio", { name: "Claude Code" }).check();
  await page.getByRole("textbox", { name: "What is wanted" }).fill("A sign-in screen like this. Keep it calm.");
  await stop(phone, "new spec", phone.button("Create"));
  await phone.button("Create").tap();

  await phone.button("Trust the folder and describe").tap();
  await page.getByText(DESCRIBED.description).waitFor();
  await page.getByText("360 × 640. Shaped like a phone screen").waitFor();
  await page.getByRole("cell", { name: "#0066cc from color.blue" }).waitFor();
  await stop(phone, "spec", page.getByRole("img", { name: "IMG-0001.jpg" }));
  const id = "001-a-sign-in-screen-like-this";
  expect(readFileSync(join(cwd, "specs", id, "IMG-0001.jpg"))).toEqual(photo);

  await phone.button("Edit").tap();
  await phone.button("Add a criterion").tap();
  const third = sheet.getByRole("group", { name: "Criterion 3" });
  await third.getByRole("textbox", { name: "What must be true" }).fill("It is styled");
  await third.getByRole("textbox", { name: "Command" }).fill("cat style.css");
  await stop(phone, "edit spec", third);
  await phone.button("Save").tap();
  await page.getByRole("list", { name: "Criteria" }).getByText("It is styled").waitFor();

  // An agent changes a command between the look and the tap.
  await phone.button("Approve…").tap();
  await expectTexts(sheet.locator("pre"), ["grep -q password src/login-form.tsx", "cat style.css"]);
  const { path, text } = await world().api.specs.get(cwd, id);
  world().sandbox.writeFile(path, text.replace("cat style.css", "cat theme.css"));
  await phone.button("Approve", sheet).tap();
  await stop(phone, "approve spec", sheet.getByRole("alert").getByText("has changed since it was shown"));
  expect((await world().api.specs.get(cwd, id)).status).toBe("draft");
  await phone.button("Look again").tap();
  await page.getByText("cat theme.css").waitFor();
  await phone.button("Approve…").tap();
  await phone.button("Approve", sheet).tap();

  await phone.button("Check").tap();
  await expectTexts(page.locator(".criterion-verdict"), [/^Passed/, "For you to judge", /^Failed with status 1/]);
  await stop(phone, "checked spec", page.getByText("theme.css: No such file"));
  await phone.button("More").tap();
  await stop(phone, "spec menu", phone.button("Withdraw the approval"));
  await phone.button("Mark as done").tap();
  await sheet.waitFor({ state: "detached" });
  await phone.button("Back").tap();
  await expectTexts(page.getByRole("list", { name: "Specs" }).getByRole("link"), [
    /^A sign-in screen like this\s+001 · 1 of 2 passed\s+done$/,
  ]);
  await stop(phone, "specs", page.getByRole("link", { name: "New spec" }));
});

test("an SVG is shown with nothing in it run or fetched, and a broken spec is fixed at its line", async () => {
  const cwd = await world().project();
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" width="40" height="20" onload="throw 1"><script>throw 2</script>
    <image href="http://127.0.0.1:9/a.png"/><text y="15">&lt;b>Hello&lt;/b></text></svg>`;
  const attachments = [{ name: "a.svg", base64: Buffer.from(svg).toString("base64") }];
  const { id, path, text } = await world().api.specs.create({ cwd, title: "<i>Logo</i>", attachments });
  world().sandbox.writeFile(path, text.replace("draft", "finished"));
  const phone = await phones.paired(world(), SMALL);
  const { page } = phone;
  const reply = page.waitForResponse(/attachments\/a\.svg/);
  await page.goto(world().url + specPath(cwd, id));
  expect((await reply).headers()["content-type"]).toMatch(/^application\/json/);
  await expect
    .poll(() => page.getByRole("img", { name: "a.svg" }).evaluate((img: HTMLImageElement) => img.naturalWidth))
    .toBe(40);
  await page.getByText("<b>Hello</b>").waitFor();
  await page.getByRole("heading", { name: "<i>Logo</i>" }).waitFor();

  await stop(phone, "broken spec", page.getByRole("alert").getByText("Line 3: There is no such status"));
  expect(await phone.button("Approve…").isDisabled()).toBe(true);
  await phone.button("Edit").tap();
  await page.getByRole("textbox", { name: "The file" }).fill(text);
  await phone.button("Save").tap();
  await page.getByText("draft", { exact: true }).waitFor();
});

test("a browser that believes it is offline still loads, and Back shows the last list before any answer", async () => {
  const cwd = await world().project();
  await world().api.specs.create({ cwd, title: "Remembered", description: "It stays in the list." });
  const phone = await phones.paired(world());
  const { page } = phone;
  await page.goto(`${world().url}/specs?${new URLSearchParams({ cwd })}`);
  const row = page.getByRole("link", { name: "Remembered" });
  await row.waitFor();
  await page.evaluate(() => {
    Object.defineProperty(navigator, "onLine", { value: false });
    dispatchEvent(new Event("offline"));
  });
  await row.tap();
  await page.getByText("It stays in the list.").waitFor();

  await page.route(/\/api\/specs\?/, () => undefined);
  await Promise.all([page.waitForRequest(/\/api\/specs\?/), page.goBack()]);
  await row.waitFor();
});

/** A draft with a picture, open on a phone. */
async function opened() {
  const cwd = await world().project();
  const attachments = [{ name: "a.png", base64: png(3).toString("base64") }];
  const spec = await world().api.specs.create({ cwd, title: "Sign in", description: "By email.", attachments });
  const phone = await phones.paired(world());
  const { page } = phone;
  await page.goto(world().url + specPath(cwd, spec.id));
  const stored = () => world().api.specs.get(cwd, spec.id);
  return { cwd, spec, phone, page, sheet: page.getByRole("dialog"), stored };
}

test("Cancel drops a whole edit, so the next Save deletes no picture", async () => {
  const { phone, page, sheet, stored } = await opened();
  await phone.button("Edit").tap();
  await sheet.getByRole("textbox", { name: "What is wanted" }).fill("Dropped.");
  await phone.button("Remove a.png").tap();
  await stop(phone, "edit spec without a picture", phone.button("Keep a.png"));
  await phone.button("Cancel").tap();
  await phone.button("Edit").tap();
  await sheet.getByRole("textbox", { name: "Title" }).fill("Log in");
  await phone.button("Save").tap();
  await page.getByRole("heading", { name: "Log in" }).waitFor();
  expect(await stored()).toMatchObject({ description: "By email.", attachments: [{ name: "a.png" }] });
});

test("a reload, Escape and a save conflict keep what was typed, and saving keeps the other change's parts", async () => {
  const { cwd, spec, phone, page, sheet, stored } = await opened();
  const title = sheet.getByRole("textbox", { name: "Title" });
  await phone.button("Edit").tap();
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), phone.button("Pictures").tap()]);
  await chooser.setFiles({ name: "b.png", mimeType: "image/png", buffer: png(4) });
  await phone.button("Remove b.png").waitFor();
  await title.fill("Typed");
  await page.keyboard.press("Escape");
  await phone.button("Edit").tap();
  await phone.button("Remove b.png").waitFor();
  await page.reload();
  await phone.button("Edit").tap();
  expect(await title.inputValue()).toBe("Typed");

  await world().api.specs.update(spec.id, { cwd, description: "By passkey." });
  await phone.button("Save").tap();
  await sheet.getByText("The file as it is now").tap();
  await stop(phone, "edit spec in conflict", sheet.locator("pre").getByText("By passkey."));
  expect([await title.inputValue(), (await stored()).title]).toEqual(["Typed", "Sign in"]);
  await page.reload();
  await phone.button("Edit").tap();
  await phone.button("Save over the other change").tap();
  await page.getByRole("heading", { name: "Typed" }).waitFor();
  expect(await stored()).toMatchObject({
    description: "By passkey.",
    attachments: [{ name: "a.png" }, { name: "b.png" }],
  });
  await phone.button("Edit").tap();
  await phone.button("Save").waitFor();
  expect(await sheet.getByText("unsaved changes").count()).toBe(0);
});

test("a sound spec is edited as a whole file, and deleted only as it was listed", async () => {
  const { spec, phone, page, sheet } = await opened();
  const file = sheet.getByRole("textbox", { name: "The file" });
  await phone.button("Edit").tap();
  await sheet.getByRole("radio", { name: "Whole file" }).check();
  await file.fill(spec.text.replace("draft", "finished"));
  await phone.button("Save").tap();
  await sheet.getByRole("alert").getByText("Line 3").waitFor();
  const text = `${spec.text}\n## Out of scope\n\nPasskeys.\n`;
  await file.fill(text);
  await stop(phone, "edit spec as a file", file);
  await phone.button("Save").tap();
  await page.getByRole("heading", { name: "Out of scope" }).waitFor();
  expect(readFileSync(spec.path, "utf8")).toBe(text);

  await phone.button("More").tap();
  await phone.button("Delete…").tap();
  const listed = sheet.getByRole("list", { name: "Files to delete" }).getByRole("listitem");
  await expectTexts(listed, ["a.png", "spec.md"]);
  world().sandbox.writeFile(join(dirname(spec.path), "notes/plan.md"), "Mine");
  await phone.button("Delete 2 files").tap();
  await stop(phone, "delete spec", sheet.getByRole("alert").getByText("has changed since it was shown"));
  await expectTexts(listed, ["a.png", "notes/plan.md", "spec.md"]);
  await phone.button("Delete 3 files").tap();
  await page.getByText("No specs yet").waitFor();
  expect(existsSync(dirname(spec.path))).toBe(false);
});

test("a spec links to its own tasks", async () => {
  const [cwd, other] = [await world().project(), await world().project()];
  const criteria = [{ text: "It is there", command: "ls a.txt" }];
  const { id } = await approvedSpec(world().api, cwd, criteria);
  await approvedSpec(world().api, other, criteria);
  const job = await Job.create(world(), { cwd, specId: id, brief: "write:a.txt", permissionMode: "edit" });
  await job.until("ready");
  const phone = await phones.paired(world());
  const { page } = phone;
  const tasks = page.getByRole("region", { name: "Tasks" }).getByRole("link");
  await page.goto(world().url + specPath(cwd, id));
  await stop(phone, "spec with a task", tasks);
  await tasks.tap();
  await page.waitForURL(`**/tasks/${job.id}`);
  await page.goto(world().url + specPath(other, id));
  await page.getByText("It is there").waitFor();
  expect(await tasks.count()).toBe(0);
});

test("a spec shows the results of a task that landed and is gone", async () => {
  const cwd = await world().project();
  const { id } = await approvedSpec(world().api, cwd, [{ text: "It is there", command: "ls a.txt" }]);
  const db = new Database(world().paths.database);
  new SpecTable(db).saveLanding(repositoryId(cwd), id, landingOf("gone", { "ls a.txt": "passed" }, Date.now()));
  db.close();
  const phone = await phones.paired(world());
  const { page } = phone;
  await page.goto(world().url + specPath(cwd, id));
  const row = page.getByRole("region", { name: "Landed" }).getByRole("button", { name: "1 of 1 passed" });
  await stop(phone, "spec with a landing", row);
  await row.tap();
  await stop(phone, "landing of a spec", page.getByRole("dialog").getByText(/^Passed/));
  expect(await page.getByRole("link", { name: "Open the conversation" }).getAttribute("href")).toBe("/s/gone");
});

/** Runs in the page. */
async function storedFiles(key: string): Promise<string | undefined> {
  const result = <T>(request: IDBRequest<T>): Promise<T> =>
    new Promise((resolve) => request.addEventListener("success", () => resolve(request.result)));
  const database = await result(indexedDB.open("codetap.uploads"));
  return (await result<Blob | undefined>(database.transaction("blobs").objectStore("blobs").get(key)))?.text();
}
