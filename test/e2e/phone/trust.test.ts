// A phone's way from a plain HTTP link on the local network to the app on HTTPS.
import { X509Certificate } from "node:crypto";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import type { Device, Pairing } from "../../../src/protocol/machine.ts";
import { IS_FULL } from "../../support/agents.ts";
import { json, printed } from "../../support/commands.ts";
import { LAN_ADDRESS, lanWorld, startOnLan } from "../../support/lan.ts";
import { expectTexts, IPHONE } from "../../support/phone.ts";
import { sharedPhones } from "../../support/phones.ts";
import { stop } from "../../support/stops.ts";
import { call } from "../../support/wire.ts";

const phones = sharedPhones();

test("the page waits until the certificate is trusted, and only the encrypted link has the code", async () => {
  const world = await lanWorld();
  const { code, url, trust } = await json<Pairing>(world, ["pair"]);
  const phone = await phones.blank(new URL(url).origin, { userAgent: IPHONE });
  const { page } = phone;
  const refused = page.waitForEvent("requestfailed");
  await page.goto(trust!.url);
  expect((await refused).failure()?.errorText).toBe("net::ERR_CERT_AUTHORITY_INVALID");
  await stop(phone, "trust the certificate", page.getByText("Certificate Trust Settings"));
  expect(await page.getByText("Install anyway").isVisible()).toBe(false);

  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("link", { name: "Download" }).tap(),
  ]);
  expect(new X509Certificate(readFileSync(await download.path())).fingerprint256).toBe(trust!.fingerprint);
  // A phone may drop the page while its user is in Settings.
  await page.reload();
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Security.setIgnoreCertificateErrors", { ignore: true });
  await page.getByRole("textbox", { name: "Pairing code" }).waitFor();
  expect(trust!.url).not.toContain(code);
  await page.goto(url);
  await phone.home();
  expect(page.url()).toBe(`${new URL(url).origin}/`);
  expect(await json(world, ["devices"])).toHaveLength(1);

  const inTheClear = phone.problems
    .splice(0)
    .map((problem) => problem.replace(`other host: ${new URL(trust!.url).origin}`, ""));
  expect(inTheClear.filter((path) => path !== "/ca.crt")).toEqual(["/", "/"]);
});

test.runIf(IS_FULL)("an app that was paired over plain HTTP stops sending its token, which is revoked", async () => {
  const world = await lanWorld({ insecure: true });
  const origin = world.url.replace("127.0.0.1", LAN_ADDRESS);
  const [open, closed] = await Promise.all([phones.blank(origin), phones.blank(origin)]);
  for (const phone of [open, closed]) await phone.pair((await json<Pairing>(world, ["pair"])).url);
  await closed.page.goto("about:blank");

  await printed(world, ["stop"]);
  await open.page.context().setOffline(true);
  world.sandbox.writeFile(world.paths.config, '{"host": "0.0.0.0"}');
  await startOnLan(world);
  await open.page.context().setOffline(false);
  await expectTexts(open.page.getByRole("alert"), [/revoked/]);
  expect(await json<Device[]>(world, ["devices"])).toHaveLength(1);

  // A code that is typed there has been seen by the network.
  const { code } = await json<Pairing>(world, ["pair"]);
  await open.page.getByRole("textbox", { name: "Pairing code" }).fill(code);
  await open.button("Pair").tap();
  await expectTexts(open.page.getByRole("alert"), [/takes no plain HTTP.*https:/]);
  expect((await call(world, "POST /api/auth/pair", { via: "socket", body: { code } })).text).toContain(
    "used or expired",
  );

  await closed.page.goto(origin);
  await closed.page.getByText("Trust your computer").waitFor();
  for (const { page } of [open, closed])
    expect(await page.evaluate(() => localStorage.getItem("codetap.token"))).toBe(null);
  const secure = `other host: ${origin.replace("http", "https")}/health`;
  await closed.page.goto("about:blank");
  expect(closed.problems.splice(0).filter((problem) => problem !== secure)).toEqual([]);
});
