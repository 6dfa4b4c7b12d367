import { decodePath } from "./paths.ts";
// Where an address in a reply leads.

export type Destination =
  | { kind: "outside"; url: string }
  | { kind: "server"; port: number; page: string }
  | { kind: "file"; name: string; line?: number };

const LOOPBACK = /^(localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\])$/;
const BARE_SERVER = /^(localhost|127\.0\.0\.1|0\.0\.0\.0):\d+(\/|$)/;
const LINE = /(?::(\d+)(?:[:-]\d+)?|#L(\d+)(?:C\d+)?(?:-L?\d+)?)$/;
const LETTER = String.raw`[\p{L}\p{N}_./@+$~\[\]-]`;
/** Routers name folders `(shop)`, and files `[id].tsx` or `$id.tsx`. */
const PATH = String.raw`(?:${LETTER}|\([\w.-]{1,40}\)(?=/)){1,300}\.[A-Za-z]\w{0,10}`;
const HOST = /^[^./][^/]*\.(com|org|net|io|dev|app|ai|local|test|internal|example)$/;

/** `path:line`, or a server of this machine, in running text. */
export const MENTIONED = new RegExp(
  String.raw`(?<!${LETTER}|:)(?:(?:https?://)?(?:localhost|127\.0\.0\.1):\d+(?:/[^\s<>]*[^\s<>.,;:!?)])?/?|${PATH}:\d+(?:[:-]\d+)?)`,
  "gu",
);
const IN_CODE = new RegExp(`^${PATH}(:\\d+([:-]\\d+)?)?$`, "u");

export function destinationOf(address: string): Destination | undefined {
  const href = BARE_SERVER.test(address) ? `http://${address}` : address;
  if (/^(https?:\/\/|mailto:)/i.test(href)) {
    if (!URL.canParse(href)) return undefined;
    const { protocol, hostname, port, pathname, search, hash } = new URL(href);
    if (protocol !== "http:" || !LOOPBACK.test(hostname)) return { kind: "outside", url: href };
    return { kind: "server", port: Number(port) || 80, page: pathname.replace(/^\/+/, "/") + search + hash };
  }
  const [, afterColon, afterHash] = LINE.exec(href) ?? [];
  const name = decodePath(
    href
      .replace(LINE, "")
      .replace(/#.*/, "")
      .replace(/^file:\/\/(localhost)?/, ""),
  );
  if (!name || /^([a-z][a-z\d+-]*:|\/\/)/i.test(name) || HOST.test(name)) return undefined;
  return { kind: "file", name, line: Number(afterColon ?? afterHash) || undefined };
}

/** Inline code is a link only if all of it is a server's address, or a path with a folder or a line number. */
export function destinationOfCode(code: string): Destination | undefined {
  const found = /\s/.test(code) ? undefined : destinationOf(code);
  if (found?.kind === "server") return found;
  return found?.kind === "file" && IN_CODE.test(code) && (found.line || code.includes("/")) ? found : undefined;
}
