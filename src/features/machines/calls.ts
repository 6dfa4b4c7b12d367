import { z } from "zod";
import { parseJson } from "../../platform/files.ts";
import { proofOf, randomHex, sha256 } from "../../platform/secrets.ts";
import { VERSION } from "../../protocol/build.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import { PROTOCOL } from "../../protocol/events.ts";
import { ID_HEADER, MachineId, PROOF_HEADER, PROTOCOL_HEADER } from "../../protocol/joined-machine.ts";
import { oneLine } from "../../protocol/text.ts";
import { JOIN_AGAIN, notCodeTap, revoked, where } from "./problems.ts";
import type { StoredMachine } from "./table.ts";
import type { Reply, Way } from "./way.ts";

export const Word = z.string().regex(/^[\w.+-]{1,200}$/);
const Health = z.object({ ok: z.literal(true), version: Word });
export const Refusal = z.object({ error: z.string(), code: z.string() });

/** The id of the daemon at the end of the way, if it speaks our protocol. */
export async function greet(way: Way, query = ""): Promise<{ id: string; proof: unknown }> {
  const reply = await way.call("GET", `/health${query}`);
  const { version } = read(way, reply, Health);
  const protocol = Number(reply.headers[PROTOCOL_HEADER]);
  if (!protocol) throw notCodeTap(way.address, "it named no protocol");
  if (protocol !== PROTOCOL) {
    throw new CodeTapError(
      "unsupported",
      `CodeTap ${version} at ${where(way.address)} speaks protocol ${protocol}, and ${VERSION} here speaks protocol ${PROTOCOL}. Upgrade CodeTap ${protocol < PROTOCOL ? "there" : "on the front machine"}.`,
    );
  }
  const id = MachineId.safeParse(reply.headers[ID_HEADER]).data;
  if (!id) throw notCodeTap(way.address, "it gave no id");
  return { id, proof: reply.headers[PROOF_HEADER] };
}

/**
 * Call it before our token is sent. While a daemon is down, another user of its machine can take its port and claim its
 * id.
 */
export async function recognise(way: Way, { id, deviceId, token }: StoredMachine): Promise<void> {
  const nonce = randomHex(16);
  const said = await greet(way, `?${new URLSearchParams({ device: deviceId, nonce }).toString()}`);
  if (said.id !== id)
    throw new CodeTapError("offline", `Another CodeTap answers at ${where(way.address)} now. ${JOIN_AGAIN}`);
  if (said.proof !== proofOf(sha256(token), nonce)) throw revoked();
}

/** Whether the device is gone from that machine. */
export async function revoke(way: Way, token: string, deviceId: string): Promise<boolean> {
  const reply = await way.call("DELETE", `/api/devices/${deviceId}`, token).catch(() => undefined);
  return reply?.status === 200;
}

export function read<T>(way: Way, { status, body }: Reply, schema: z.ZodType<T>): T {
  const json = parseJson(body.toString());
  const value = status === 200 ? schema.safeParse(json).data : undefined;
  if (value) return value;
  const refusal = Refusal.safeParse(json).data;
  if (!refusal) throw notCodeTap(way.address, `HTTP ${status}`);
  throw new CodeTapError("offline", `CodeTap at ${where(way.address)} refused: ${oneLine(refusal.error, 300)}`);
}
