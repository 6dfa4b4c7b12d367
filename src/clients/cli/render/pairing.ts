import { isLoopback } from "../../../platform/network.ts";
import type { Pairing } from "../../../protocol/machine.ts";
import { style } from "../output.ts";

export async function renderQr(url: string): Promise<string> {
  const { renderUnicodeCompact } = await import("uqr");
  // Many scanners read only dark on light, so a terminal gets a black and a white that no theme changes.
  const { isTTY } = process.stdout;
  const rows = renderUnicodeCompact(url, { border: 2, invert: isTTY }).split("\n");
  return (isTTY ? rows.map((row) => `\x1b[38;5;16;48;5;231m${row}\x1b[0m`) : rows).join("\n");
}

export async function renderPairing({ url, code, expiresAt, trust }: Pairing): Promise<string> {
  const minutes = Math.round((expiresAt - Date.now()) / 60_000);
  const isLocal = isLoopback(new URL(url).hostname.replace(/^\[|\]$/g, ""));
  const use = isLocal ? "This link is for this computer, not a phone." : "Scan this to pair a phone.";
  const trusting = trust && [
    `1. A new phone must first trust the certificate. Scan this, or open\n${trust.url}`,
    await renderQr(trust.url),
    `Its SHA-256 fingerprint must be\n${renderFingerprint(trust.fingerprint)}`,
  ];
  return [
    ...(trusting ?? []),
    `${trust ? "2. " : ""}${use} It works once, for ${minutes} minutes.`,
    await renderQr(url),
    `Or open ${url}\nor type the code ${style("bold", code)}`,
  ].join("\n\n");
}

/** In two lines, spaced as phones show it. */
export function renderFingerprint(fingerprint: string): string {
  return fingerprint
    .replaceAll(":", " ")
    .replace(/(.{47}) ?/g, "  $1\n")
    .trimEnd();
}
