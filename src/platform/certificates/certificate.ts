import { X509Certificate } from "node:crypto";
import { isIP } from "node:net";
import { createSecureContext } from "node:tls";
import { z } from "zod";
import { CodeTapError, messageOf } from "../../protocol/errors.ts";
import { readText } from "../files.ts";
import type { Home } from "../home.ts";

export interface Certificate {
  cert: string;
  key: string;
  leaf: X509Certificate;
  /** What a phone must trust, if CodeTap made the certificate. */
  authority?: X509Certificate;
}

/** What signs the certificates that CodeTap makes. It may name private addresses, `.local` and `names`. */
export const Issuer = z.object({ cert: z.string(), key: z.string(), names: z.array(z.string()) });
export type Issuer = z.infer<typeof Issuer>;

/** The home's `cert.pem` and `key.pem`. Undefined if it has neither. */
export function readCertificate(home: Home): Certificate | undefined {
  const fix = "Fix them, or remove both; `codetap cert` makes new ones.";
  try {
    const [cert, key] = [readText(home.certificate), readText(home.certificateKey)];
    if (cert === undefined && key === undefined) return undefined;
    if (!cert || !key) throw new Error(`${cert ? "key.pem" : "cert.pem"} is missing or empty`);
    const leaf = new X509Certificate(cert);
    createSecureContext({ cert, key });
    return { cert, key, leaf, authority: readAuthority(home, cert) };
  } catch (error) {
    const cause = messageOf(error).replace(/^error:\w+:[^:]*::/, "");
    throw new CodeTapError("bad_config", `cert.pem and key.pem in ${home.root} cannot be used (${cause}). ${fix}`);
  }
}

export function covers({ leaf }: Certificate, name: string): boolean {
  return /^[\w.:-]+$/.test(name) && (isIP(name) ? leaf.checkIP(name) : leaf.checkHost(name)) !== undefined;
}

/** The certificate's host names, without the wildcards. */
export function namesIn({ leaf }: Certificate): string[] {
  return [...(leaf.subjectAltName ?? "").matchAll(/(?:^|, )DNS:([\w.-]+)(?=,|$)/g)].map(([, name = ""]) => name);
}

export function daysLeft({ leaf }: Pick<Certificate, "leaf">): number {
  return Math.floor((Date.parse(leaf.validTo) - Date.now()) / 86_400_000);
}

function readAuthority(home: Home, chain: string): X509Certificate | undefined {
  const text = readText(home.authority);
  const authority = text ? new X509Certificate(text) : undefined;
  if (!authority) return undefined;
  const last = new X509Certificate(chain.slice(chain.lastIndexOf("-----BEGIN CERTIFICATE")));
  return last.verify(authority.publicKey) ? authority : undefined;
}
