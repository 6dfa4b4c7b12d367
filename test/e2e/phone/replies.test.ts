import { join } from "node:path";
import { expect, test } from "vitest";
import { Chat } from "../../support/chat.ts";
import { ClaudeFile } from "../../support/claude-file.ts";
import { expectTexts } from "../../support/phone.ts";
import { sharedPhones } from "../../support/phones.ts";
import { sharedWorld } from "../../support/shared-world.ts";
import { stop } from "../../support/stops.ts";
import { png } from "../../support/uploads.ts";

const world = sharedWorld({ agents: ["claude"] });
const phones = sharedPhones();

test("a reply shows the project's pictures whole, leads to its files, and gives each paragraph its direction", async () => {
  const root = await world().project();
  const cwd = join(root, "web");
  const { sandbox, home, api } = world();
  sandbox.writeFile(join(cwd, "shot.png"), png(900, 300));
  sandbox.writeFile(join(home, "private.png"), png(64));
  sandbox.writeFile(
    join(cwd, "src/deep/main.ts"),
    Array.from({ length: 900 }, (_, at) => `const line${at + 1} = 1;\n`).join(""),
  );
  const reply = [
    `![The page](shot.png) ![Outside](${home}/private.png) ![Remote](https://example.com/a.png)`,
    `The fault is in main.ts:700, and \`web/src/deep/main.ts:2\`. See [the readme](${root}/README.md) and gone.ts:1.`,
    "הקובץ main.ts נשמר בהצלחה!",
    "- `npm test` עבר בהצלחה\n- And this is English",
    '```ts\n// שלום\nconst a = "b";\n```',
  ].join("\n\n");
  const file = new ClaudeFile(world(), cwd).prompt("Go").reply(reply).save();
  const chat = new Chat(world(), (await api.session(file.id)).sessionId, cwd);
  const phone = await phones.inChat(chat);
  const { page } = phone;
  const shown = phone.replies();

  await stop(phone, "reply with a picture and Hebrew", shown.getByRole("img", { name: "The page" }));
  const { width, height } = (await shown.getByRole("img").boundingBox())!;
  expect(width / height).toBeCloseTo(3, 1);
  await shown.getByText("[image: Outside]").waitFor();
  const directions = await shown
    .locator("p, li, li code, pre")
    .evaluateAll((all) => all.map((one) => getComputedStyle(one).direction));
  expect(directions).toEqual(["ltr", "ltr", "rtl", "rtl", "ltr", "ltr", "ltr"]);
  await expectTexts(shown.locator(".syntax-keyword"), ["const"]);

  for (const [link, line] of [
    ["main.ts:700", /line700 /],
    ["web/src/deep/main.ts:2", /line2 /],
  ] as const) {
    await shown.getByRole("link", { name: link, exact: true }).tap();
    await expectTexts(page.locator(".line-picked"), [line]);
    expect(await page.locator(".line-picked").evaluate((row) => row.getBoundingClientRect().bottom < innerHeight)).toBe(
      true,
    );
    await phone.button("Back").tap();
  }
  await shown.getByRole("link", { name: "the readme" }).tap();
  await page.getByRole("heading", { name: "README.md" }).waitFor();
  await phone.button("Back").tap();
  await shown.getByRole("link", { name: "gone.ts:1" }).tap();
  await page.getByText('The project has no "gone.ts"').waitFor();
});
