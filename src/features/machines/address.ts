import { CodeTapError } from "../../protocol/errors.ts";

export interface Invitation {
  url: string;
  code: string;
  /** Of the authority that its certificate comes from. */
  fingerprint?: string;
}

/** Takes it as it was pasted: within quotes, or with the words around it. The text is a secret, so no error repeats it. */
export function readPairingLink(text: string): Invitation {
  const link = URL.parse(/https?:\/\/[^\s"'<>`]+/i.exec(text)?.[0] ?? "");
  const code = /^#([\w-]+)/.exec(link?.hash ?? "")?.[1];
  if (link && code && /^\/pair\/?$/.test(link.pathname)) return { url: link.origin, code };
  throw new CodeTapError(
    "bad_request",
    "That is not a pairing link, which looks like https://HOST/pair#CODE. Run `codetap pair` on the other machine, and give its whole link in quotes.",
  );
}

/** A SHA-256 fingerprint, however it was spaced. */
export function readFingerprint(text: string): string {
  const digits = text.replace(/[\s:]/g, "").toUpperCase();
  if (/^[0-9A-F]{64}$/.test(digits)) return digits;
  throw new CodeTapError(
    "bad_request",
    "A fingerprint is 32 pairs of hex digits. Give all that `codetap cert` prints on the other machine, in quotes.",
  );
}

const NOT_FOR_A_FRONT = ["auth", "devices", "pairings", "push", "notices", "machines"];

/**
 * The other machine's path in a call to `/api/machines/ID/…`. Access is granted on each machine itself, and a call goes
 * one hop only.
 */
export function proxiedPath(url: string): string {
  const target = URL.parse(`http://machine/${url.split("/").slice(4).join("/")}`);
  const area = /^\/api\/([a-z][a-z.-]*)(\/|$)/.exec(target?.pathname ?? "")?.[1];
  if (target && area && !NOT_FOR_A_FRONT.includes(area)) return target.pathname + target.search;
  throw new CodeTapError("forbidden", "That is not passed on to another machine. Do it on the machine itself.");
}
