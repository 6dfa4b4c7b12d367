import { errnoOf } from "../../platform/files.ts";
import { CodeTapError, messageOf } from "../../protocol/errors.ts";
import { oneLine } from "../../protocol/text.ts";
import type { MachineAddress } from "./table.ts";

export const JOIN_AGAIN = "Join it again with `codetap machines add`.";

export function where({ url, ssh }: MachineAddress): string {
  return ssh === undefined ? url : `${url} through ${ssh}`;
}

export function revoked(): CodeTapError {
  return new CodeTapError("unauthorized", `It has revoked this machine's token. ${JOIN_AGAIN}`);
}

export function notCodeTap(address: MachineAddress, what: string): CodeTapError {
  return new CodeTapError(
    "offline",
    `Something other than CodeTap answered at ${where(address)} (${what}). Check the address, and that CodeTap runs there.`,
  );
}

export function notEnclosed({ url }: MachineAddress): CodeTapError {
  return new CodeTapError(
    "forbidden",
    `${url} is plain HTTP outside a tailnet, where others on the network could take a shell on that machine. Add --fingerprint with what \`codetap pair\` prints there, or use \`codetap machines add --ssh\`. Inside a VPN, give --insecure on both machines.`,
  );
}

export function timedOut(): Error {
  return Object.assign(new Error("Timed out"), { code: "ETIMEDOUT" });
}

/** Why a connection failed, and the fix. */
export function explain(error: unknown, address: MachineAddress): CodeTapError {
  if (error instanceof CodeTapError) return error;
  const code = errnoOf(error) ?? "";
  if (/^(HPE_|ERR_SSL_|EPROTO$)/.test(code)) return notCodeTap(address, code);
  return new CodeTapError("offline", reason(code, oneLine(messageOf(error), 120), address), { cause: error });
}

function reason(code: string, message: string, address: MachineAddress): string {
  const at = where(address);
  if (code === "ECONNREFUSED") return `Nothing listens at ${at}. Check the address, and start \`codetap\` there.`;
  if (/^(ENOTFOUND|EAI_)/.test(code))
    return `The name ${new URL(address.url).hostname} is not known. Check its spelling, and that the network or VPN is up.`;
  if (/^(ETIMEDOUT|ABORT_ERR|E(HOST|NET)(UNREACH|DOWN))$/.test(code))
    return `There is no answer from ${at}. Check that the machine is awake, and that the network or VPN is up.`;
  if (/CERT|SIGNATURE/.test(code))
    return `The certificate of ${at} is not trusted (${message}). If CodeTap made it, run \`codetap cert\` there, and give the fingerprint it prints to \`codetap machines add --fingerprint\`.`;
  return `The connection to ${at} was cut. Check the network, and that CodeTap runs there.`;
}
