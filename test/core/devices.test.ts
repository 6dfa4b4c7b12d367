// Pairing, sign-in by password, and revoking.
import { describe, expect, test } from "vitest";
import { CLOSE_REVOKED } from "../../src/protocol/events.ts";
import { call, openStream, pairDevice, WAYS } from "../support/wire.ts";
import { ServedRig } from "./support/served.ts";

const PASSWORD = "correct horse";

describe("with no password", () => {
  test("a code works once, also when several use it at the same moment", async () => {
    const rig = await ServedRig.create();
    const { code, url } = await rig.api.createPairing();
    expect(url).toBe(`${rig.url}/pair#${code}`);
    const tries = await Promise.all([1, 2, 3].map(() => call(rig, "POST /api/auth/pair", { body: { code } })));
    expect(tries.map(({ status }) => status).toSorted((a, b) => a - b)).toEqual([200, 401, 401]);
    expect(await rig.api.devices()).toHaveLength(1);
  });

  test("no password signs in, not even an empty one", async () => {
    const rig = await ServedRig.create();
    expect(await rig.apiWith().signInMethods()).toEqual({ password: false });
    await expect(rig.apiWith().login("")).rejects.toThrow("Sign-in by password is off");
  });

  test("revoking one of two devices closes its streams and refuses its token; the other stays", async () => {
    const rig = await ServedRig.create();
    const [lost, kept] = [await pairDevice(rig, "Lost"), await pairDevice(rig, "Kept")];
    const lostStreams = await Promise.all(WAYS.map((via) => openStream(rig, { via, token: lost.token })));
    const keptStream = await openStream(rig, { token: kept.token });

    await rig.apiWith(kept.token).revokeDevice(lost.deviceId);
    for (const { closed } of lostStreams) expect(await closed).toBe(CLOSE_REVOKED);
    await expect(rig.apiWith(lost.token).requests()).rejects.toMatchObject({ code: "unauthorized" });
    await expect(openStream(rig, { token: lost.token })).rejects.toThrow("HTTP 401");

    const chat = await rig.start();
    await rig.until("the other device to hear of it", () => JSON.stringify(keptStream.frames).includes(chat.id));
  });

  test("a device can be renamed, but not to nothing", async () => {
    const rig = await ServedRig.create();
    const { deviceId, token } = await pairDevice(rig, "iPhone");
    await rig.apiWith(token).renameDevice(deviceId, " Work\nphone ");
    await expect(rig.api.renameDevice(deviceId, " ")).rejects.toMatchObject({ code: "bad_request" });
    await expect(rig.api.renameDevice("nobody", "x")).rejects.toMatchObject({ code: "not_found" });
    expect(await rig.api.devices()).toMatchObject([{ name: "Work phone" }]);
  });

  test("a code that a device made is revoked with it", async () => {
    const rig = await ServedRig.create();
    const lost = await pairDevice(rig);
    const [its, owners] = [await rig.apiWith(lost.token).createPairing(), await rig.api.createPairing()];
    await rig.api.revokeDevice(lost.deviceId);
    await expect(rig.apiWith().pair(its.code)).rejects.toMatchObject({ code: "unauthorized" });
    await rig.apiWith().pair(owners.code);
  });

  test("a pairing and a revocation both outlast a crash", async () => {
    const rig = await ServedRig.create();
    const [lost, kept] = [await pairDevice(rig), await pairDevice(rig)];
    await rig.api.revokeDevice(lost.deviceId);
    await rig.crash();
    await rig.apiWith(kept.token).devices();
    await expect(rig.apiWith(lost.token).devices()).rejects.toMatchObject({ code: "unauthorized" });
  });
});

test.each([
  ["codes", "POST /api/auth/pair", "code"],
  ["the password", "POST /api/auth/login", "password"],
])("guessing at %s is rate limited, whatever the proxy headers say", async (_, route, field) => {
  const rig = await ServedRig.create({ password: PASSWORD });
  const right = async (): Promise<object> => ({ code: (await rig.api.createPairing()).code, password: PASSWORD });
  const { token } = await rig.apiWith().login(PASSWORD);
  // Right ones do not count.
  for (let n = 0; n < 12; n++) expect((await call(rig, route, { body: await right() })).status).toBe(200);

  for (const via of WAYS) {
    const guess = (n: number) =>
      call(rig, route, { via, body: { [field]: `guess ${n}` }, headers: { "x-forwarded-for": `192.0.2.${n}` } });
    const statuses = (await Promise.all(Array.from({ length: 30 }, (_, n) => guess(n)))).map(({ status }) => status);
    expect([401, 429].map((wanted) => statuses.filter((status) => status === wanted).length)).toEqual([10, 20]);
  }
  // Or a guesser would still learn which one is right.
  const late = await call(rig, route, { body: await right() });
  expect(late.json).toEqual({ code: "rate_limited", error: expect.stringMatching(/Wait \d+ seconds/) });
  await rig.apiWith(token).devices();
});
