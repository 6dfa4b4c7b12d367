// Reviewing and committing, and all that goes into a message besides typing.
import { symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { UPLOAD_LIMIT } from "../../../src/protocol/upload-rules.ts";
import { Chat } from "../../support/chat.ts";
import { expectTexts, type Phone } from "../../support/phone.ts";
import { sharedPhones } from "../../support/phones.ts";
import { sharedWorld } from "../../support/shared-world.ts";
import { pdf, pictureWidths, png, putUpload, upload } from "../../support/uploads.ts";

const world = sharedWorld({ agents: ["claude"] });
const phones = sharedPhones();
const PATIENT = { timeout: 45_000 };
let chat: Chat;

beforeAll(async () => {
  chat = await Chat.start(world(), "claude");
});

const write = (path: string, text: string): void => world().sandbox.writeFile(join(chat.cwd, path), text);
const git = (...args: string[]): Promise<string> => world().sandbox.output(["git", ...args], { cwd: chat.cwd });
const attached = (phone: Phone) => phone.page.getByRole("list", { name: "Attached files" }).getByRole("listitem");
const expectDraft = (phone: Phone, text: string) =>
  expect.poll(() => phone.composer().inputValue(), PATIENT).toBe(text);

async function attach(phone: Phone, source: string, name: string, bytes: Buffer): Promise<void> {
  const path = join(world().home, name);
  writeFileSync(path, bytes);
  await phone.button("Add").tap();
  const [chooser] = await Promise.all([phone.page.waitForEvent("filechooser"), phone.button(source).tap()]);
  await chooser.setFiles(path);
}

test("a change is read, quoted into the draft, and committed without the file that was unticked", async () => {
  write("src/cart.ts", "const tax = 0.2;\nexport const total = 1 + tax;\n");
  write("<b>notes.txt", "later\n");
  const phone = await phones.inChat(chat);
  const { page } = phone;
  await phone.composer().fill("About this:");
  await phone.button("Changes").tap();
  const cart = page.getByRole("article", { name: "src/cart.ts" });
  await expectTexts(cart.locator(".syntax-keyword"), ["const", "export", "const"]);
  await cart.getByText("const tax").tap();
  await cart.getByText("total").tap();
  await phone.button("Quote").tap();
  await expectDraft(phone, "About this:\n\nsrc/cart.ts:1-2\n> +const tax = 0.2;\n> +export const total = 1 + tax;\n\n");

  await page.goBack();
  await phone.button("Commit…").tap();
  await page.getByRole("checkbox", { name: "<b>notes.txt" }).uncheck();
  await page.getByRole("textbox", { name: "Commit message" }).fill("Add the cart");
  await phone.button("Commit 1 file").tap();
  await cart.waitFor({ state: "detached" });
  expect(await git("show", "--format=%s", "--name-only")).toBe("Add the cart\n\nsrc/cart.ts\n");
  expect(await git("status", "--short")).toBe("?? <b>notes.txt\n");
});

test("Commit keeps its message and ticks, and refuses a file that has changed since, with the new diff", async () => {
  write("price.ts", "seen line\n");
  write("other.ts", "left out\n");
  const phone = await phones.inChat(chat);
  const { page } = phone;
  const sheet = page.getByRole("dialog");
  const message = sheet.getByRole("textbox", { name: "Commit message" });
  await phone.button("Changes").tap();
  await phone.button("Commit…").tap();
  await phone.button("Untick all").tap();
  await sheet.getByRole("checkbox", { name: "price.ts" }).check();
  await message.fill("Add the price");
  await phone.button("Cancel").tap();
  await sheet.waitFor({ state: "detached" });
  await phone.button("Commit…").tap();
  expect(await message.inputValue()).toBe("Add the price");
  expect(await sheet.getByRole("checkbox", { checked: true }).count()).toBe(1);

  const head = await git("rev-parse", "HEAD").catch(() => "");
  write("price.ts", "seen line\nunseen line\n");
  await phone.button("Commit 1 file").tap();
  await sheet.getByText('"price.ts" changed after you looked').waitFor();
  await sheet.getByRole("article", { name: "price.ts" }).getByText("unseen line").waitFor();
  expect(await git("rev-parse", "HEAD").catch(() => "")).toBe(head);
  await phone.button("Commit 1 file").tap();
  await sheet.waitFor({ state: "detached" });
  expect(await git("show", "--format=%s", "--name-only")).toBe("Add the price\n\nprice.ts\n");
});

test("inside-only: any file of the project can be viewed, and none beyond it", async () => {
  write("docs/a b#.md", "inside words\n");
  write("../beyond.txt", "outside words\n");
  symlinkSync("../../beyond.txt", join(chat.cwd, "docs/link.txt"));
  const phone = await phones.inChat(chat);
  const { page } = phone;
  await phone.button("Changes").tap();
  await phone.button("Files").tap();
  for (const name of ["docs", "a b#.md"]) await page.getByRole("link", { name }).tap();
  await page.reload();
  await page.getByText("inside words").waitFor();
  await phone.button("Back").tap();
  await page.getByRole("link", { name: "link.txt" }).tap();
  await page.getByText("leads outside the project").waitFor();
  await page.goto(`${world().url}/s/${chat.id}/files/..%2Fbeyond.txt`);
  await page.getByText("leads outside the project").waitFor();
  expect((await putUpload(chat, "../../beyond", "a.png", png(4))).status).toBe(400);
});

test("a picture sent offline outlives the page, and reaches the model once", async () => {
  const phone = await phones.inChat(chat);
  const { page } = phone;
  await page.route("**/uploads/*", (route) => route.abort());
  await attach(phone, "Camera", "whiteboard.png", png(41));
  await expectTexts(attached(phone), [/Waiting for a connection/]);
  await page.reload();
  await phone.send("What is this?");
  await expectTexts(phone.pending(), [/What is this\?\s+whiteboard.png[^]*Not sent yet/]);
  await page.reload();
  await phone.pending().locator("img").waitFor();

  // The first reply to the message is lost as well.
  await page.route("**/messages", (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await page.unroute("**/uploads/*");
  await expectTexts(phone.pending(), []);
  await chat.say("seen");
  expect(pictureWidths(world().model.requests.at(-1)?.body)).toEqual([41]);
});

test("a dropped PDF shows in the conversation by its name", async () => {
  const phone = await phones.inChat(chat);
  await phone.composer().evaluate((box, base64) => {
    const dataTransfer = new DataTransfer();
    const bytes = Uint8Array.from(atob(base64), (char) => char.charCodeAt(0));
    dataTransfer.items.add(new File([bytes], "plan.pdf", { type: "application/pdf" }));
    box.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
  }, pdf("Plan").toString("base64"));
  await phone.send("say:filed");
  await chat.replied("filed");
  await expectTexts(phone.prompts().last(), ["plan.pdf\nsay:filed"]);
});

test("a queued picture outlives the daemon, and reaches the model once", async () => {
  await chat.hold("restart");
  const body = { id: "queued", text: "And this?", uploads: [await upload(chat, "a.png", png(42))] };
  await world().api.send(chat.id, body);
  await world().killDaemon();
  await world().startDaemon();
  world().model.release("restart");
  await chat.message(await world().api.send(chat.id, body), "delivered");
  await chat.say("again");
  expect(pictureWidths(world().model.requests.at(-1)?.body).filter((width) => width === 42)).toHaveLength(1);
});

test("a pasted photo is made small and shows its progress; a file over the limit is refused", async () => {
  const phone = await phones.inChat(chat);
  const { page } = phone;
  await attach(phone, "PDF", "huge.pdf", Buffer.alloc(UPLOAD_LIMIT + 1));
  await expectTexts(page.getByRole("alert"), [/"huge.pdf" is over the limit of 10 MB/]);
  expect((await putUpload(chat, "huge", "huge.pdf", Buffer.concat([pdf("x")], UPLOAD_LIMIT + 1))).status).toBe(413);

  const devtools = await page.context().newCDPSession(page);
  const limitLink = (uploadThroughput: number) =>
    devtools.send("Network.emulateNetworkConditions", {
      offline: false,
      latency: 0,
      downloadThroughput: -1,
      uploadThroughput,
    });
  await devtools.send("Network.enable");
  await limitLink(20_000);
  const photo = png(2400, 200);
  const put = page.waitForResponse((response) => response.request().method() === "PUT");
  await phone.composer().evaluate((box, base64) => {
    const clipboardData = new DataTransfer();
    const bytes = Uint8Array.from(atob(base64), (char) => char.charCodeAt(0));
    clipboardData.items.add(new File([bytes], "photo.png", { type: "image/png" }));
    box.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
  }, photo.toString("base64"));
  const bar = page.getByRole("progressbar", { name: "Uploading photo.png" });
  await expect.poll(async () => Number(await bar.getAttribute("value")), PATIENT).toBeGreaterThan(0);
  await limitLink(-1);
  const stored = (await (await put).json()) as { id: string; mediaType: string; size: number };
  expect([stored.mediaType, stored.size < photo.length / 2]).toEqual(["image/jpeg", true]);

  await phone.button("Remove photo.png").tap();
  await expect.poll(() => world().api.uploads.get(chat.id, stored.id).catch(String), PATIENT).toContain("no upload");
});

test("@ completes a file, a saved prompt is on every device, and a draft stays with its session", async () => {
  write("src/checkout.ts", "");
  const phone = await phones.inChat(chat);
  await phone.composer().fill("Review @chkt");
  await phone.button("checkout.ts src").tap();
  await expectDraft(phone, "Review @src/checkout.ts ");
  await phone.button("Add").tap();
  await phone.button("Save this draft as a prompt").tap();
  await phone.button("Review @src/checkout.ts").waitFor();

  const second = await Chat.launch(world(), "claude");
  await phone.openSession(second.id);
  await expectDraft(phone, "");
  await phone.openSession(chat.id);
  await expectDraft(phone, "Review @src/checkout.ts ");
  await second.close();

  const other = await phones.inChat(chat);
  await other.button("Add").tap();
  await other.button("Review @src/checkout.ts").tap();
  await expectDraft(other, "Review @src/checkout.ts");
  await other.button("Add").tap();
  await other.button("Delete Review @src/checkout.ts").tap();
  await expect.poll(() => world().api.prompts.list(), PATIENT).toEqual([]);
});

test("dictation writes phrase after phrase into the draft, and says when the microphone is blocked", async () => {
  const phone = await phones.paired(world());
  // Chromium's own recogniser needs a microphone and a service on the internet.
  await phone.page.addInitScript(`window.SpeechRecognition = class {
    start() { window.speech = this; }
    stop() { this.onend(); }
    abort() {}
  }`);
  const hear = (words: string) => phone.page.evaluate(`speech.onresult({ results: [[{ transcript: "${words}" }]] })`);
  await phone.openSession(chat.id);
  await phone.button("Speak").tap();
  for (const words of ["run a", "run the tests"]) await hear(words);
  await phone.page.evaluate("speech.onend()");
  await hear("and commit");
  await phone.button("Done").tap();
  await hear("too late");
  await expectDraft(phone, "run the tests and commit");

  await phone.button("Add").tap();
  await phone.button("Speak").tap();
  await phone.page.evaluate("speech.onerror({ error: 'not-allowed' }), speech.onend()");
  await expectTexts(phone.page.getByRole("alert"), [/microphone is blocked/]);
});

test("ime: the Enter that ends a composed word sends nothing, and the next one sends", async () => {
  const phone = await phones.inChat(chat, { hasTouch: false, isMobile: false });
  const devtools = await phone.page.context().newCDPSession(phone.page);
  await phone.composer().fill("say:");
  await devtools.send("Input.imeSetComposition", { text: "にほん", selectionStart: 3, selectionEnd: 3 });
  await devtools.send("Input.dispatchKeyEvent", { type: "rawKeyDown", key: "Enter", windowsVirtualKeyCode: 13 });
  await devtools.send("Input.insertText", { text: "日本" });
  await expectDraft(phone, "say:日本");
  await phone.composer().press("Enter");
  await chat.replied("日本");
  expect((await chat.texts("user")).filter((text) => /にほん|日本/.test(text))).toEqual(["say:日本"]);
});
