import { createPrivateKey, X509Certificate } from "node:crypto";
import fs from "node:fs";
import { covers, daysLeft, Issuer, readCertificate } from "./certificate.ts";
import type { Certificate } from "./certificate.ts";
import { parseJson, readText, writeAtomic } from "../files.ts";
import type { Home } from "../home.ts";
import { isPrivate, localAddresses, machineNames } from "../network.ts";

const RENEW_DAYS = 30;

export interface Wanted {
  /** Where phones are sent. */
  address: string;
  allowedHosts: string[];
}

/** Makes a new authority only where the old one cannot serve, since every phone must then trust it. */
export async function ensureCertificate(home: Home, wanted: Wanted): Promise<Certificate> {
  const old = readCertificate(home);
  const renewed = old && (await renewCertificate(home, old, wanted));
  if (renewed && (!renewed.authority || isGoodFor(renewed, [wanted.address]))) return renewed;
  const { makeCertificate } = await import("./authority.ts");
  const { authority, issuer, ...pair } = await makeCertificate(namesFor(wanted));
  fs.mkdirSync(home.root, { recursive: true, mode: 0o700 });
  writeAtomic(home.issuer, JSON.stringify(issuer));
  writeAtomic(home.authority, authority);
  return save(home, pair);
}

/**
 * Issues a certificate for the machine's present names under the same authority. It gives `old` if it need not or
 * cannot.
 */
export async function renewCertificate(home: Home, old: Certificate, wanted: Wanted): Promise<Certificate> {
  const all = namesFor(wanted);
  const issuer = isGoodFor(old, all) ? undefined : readIssuer(home, old);
  if (!issuer) return old;
  const names = all.filter((name) => issuer.names.includes(name) || name.endsWith(".local") || isPrivate(name));
  // The user may have put their own in its place since it was read.
  if (isGoodFor(old, names) || readText(home.certificate) !== old.cert) return old;
  const { issueCertificate } = await import("./authority.ts");
  return save(home, await issueCertificate(issuer, names));
}

function isGoodFor(certificate: Certificate, names: string[]): boolean {
  return daysLeft(certificate) > RENEW_DAYS && names.every((name) => covers(certificate, name));
}

function namesFor({ address, allowedHosts }: Wanted): string[] {
  const names = [
    ...machineNames().toReversed(),
    ...allowedHosts,
    "localhost",
    "127.0.0.1",
    address,
    ...localAddresses(),
  ];
  return [...new Set(names.filter((name) => /^\w[\w.-]*$|^[\da-f]*:[\da-f:]+$/i.test(name)))];
}

/** Undefined for the user's own certificate, for one of CodeTap 0.1.0, and where the issuer is damaged or about to expire. */
function readIssuer(home: Home, { authority }: Certificate): Issuer | undefined {
  try {
    const issuer = Issuer.parse(parseJson(readText(home.issuer)));
    const leaf = new X509Certificate(issuer.cert);
    const isWhole = authority && leaf.verify(authority.publicKey) && leaf.checkPrivateKey(createPrivateKey(issuer.key));
    return isWhole && daysLeft({ leaf }) > RENEW_DAYS ? issuer : undefined;
  } catch {
    return undefined;
  }
}

function save(home: Home, { cert, key }: { cert: string; key: string }): Certificate {
  writeAtomic(home.certificateKey, key);
  writeAtomic(home.certificate, cert);
  const certificate = readCertificate(home);
  if (!certificate) throw new Error(`${home.certificate} was removed as it was made. Try again.`);
  return certificate;
}
