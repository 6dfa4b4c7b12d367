import { KeyObject, createPrivateKey, webcrypto } from "node:crypto";
import { isIP } from "node:net";
import { hostname } from "node:os";
import { AsnConvert } from "@peculiar/asn1-schema";
import {
  GeneralName,
  GeneralSubtree,
  GeneralSubtrees,
  id_ce_nameConstraints,
  NameConstraints,
} from "@peculiar/asn1-x509";
import * as x509 from "@peculiar/x509";
import type { Issuer } from "./certificate.ts";
import { PRIVATE_NETWORKS } from "../network.ts";

/** iOS refuses a server's certificate that lasts more than 825 days. */
const DAYS = 820;
const AUTHORITY_DAYS = 3650;
const DAY_MS = 86_400_000;
const ALGORITHM = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
const FOR_SERVERS = new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]);
const SIGNS_CERTIFICATES = new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true);

interface Signer {
  cert: x509.X509Certificate;
  key: webcrypto.CryptoKey;
}

/**
 * An authority for phones to trust, and a certificate for these names. The authority's key is thrown away. It signs
 * one issuer, which can vouch only for private addresses, `.local` and these names, so nothing here can pose as a site
 * on the internet. The limits are on the issuer because some systems ignore those of an authority.
 */
export async function makeCertificate(
  names: string[],
): Promise<{ cert: string; key: string; authority: string; issuer: Issuer }> {
  const machine = hostname()
    .replace(/[^\w.-]/g, "")
    .slice(0, 24);
  const label = `CodeTap on ${machine} ${new Date().toISOString().slice(0, 16).replace("T", " ")}`;
  const authority = await sign(label, AUTHORITY_DAYS, [
    new x509.BasicConstraintsExtension(true, 1, true),
    SIGNS_CERTIFICATES,
  ]);
  const limits = [new x509.BasicConstraintsExtension(true, 0, true), SIGNS_CERTIFICATES, FOR_SERVERS, limitTo(names)];
  const issuer = { ...toPem(await sign("CodeTap issuer", AUTHORITY_DAYS, limits, authority)), names };
  return { ...(await issueCertificate(issuer, names)), authority: toPem(authority).cert, issuer };
}

/** Another certificate under the same authority, so that no phone has to trust anything anew. `cert` holds the chain. */
export async function issueCertificate(issuer: Issuer, names: string[]): Promise<{ cert: string; key: string }> {
  const bytes = createPrivateKey(issuer.key).export({ type: "pkcs8", format: "der" });
  const key = await webcrypto.subtle.importKey("pkcs8", bytes, ALGORITHM, false, ["sign"]);
  const extensions = [
    new x509.BasicConstraintsExtension(false, undefined, true),
    new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
    FOR_SERVERS,
    new x509.SubjectAlternativeNameExtension(names.map((value) => ({ type: isIP(value) ? "ip" : "dns", value }))),
  ];
  const leaf = toPem(
    await sign("CodeTap daemon", DAYS, extensions, { cert: new x509.X509Certificate(issuer.cert), key }),
  );
  return { cert: leaf.cert + issuer.cert, key: leaf.key };
}

/** Makes a key and its certificate. With no signer, the certificate signs itself. */
async function sign(name: string, days: number, extensions: x509.Extension[], by?: Signer): Promise<Signer> {
  const { publicKey, privateKey } = await webcrypto.subtle.generateKey(ALGORITHM, true, ["sign", "verify"]);
  const subject = new x509.Name([{ CN: [name] }]);
  const cert = await x509.X509CertificateGenerator.create({
    subject,
    issuer: by?.cert.subjectName ?? subject,
    // It is valid from yesterday, in case a phone's clock is behind.
    notBefore: new Date(Date.now() - DAY_MS),
    notAfter: new Date(Math.min(Date.now() + days * DAY_MS, by?.cert.notAfter.getTime() ?? Infinity)),
    publicKey,
    signingKey: by?.key ?? privateKey,
    signingAlgorithm: ALGORITHM,
    extensions: [
      ...extensions,
      await x509.SubjectKeyIdentifierExtension.create(publicKey),
      await x509.AuthorityKeyIdentifierExtension.create(by?.cert.publicKey ?? publicKey),
    ],
  });
  return { cert, key: privateKey };
}

function limitTo(names: string[]): x509.Extension {
  const hosts = names.filter((name) => !isIP(name));
  const addresses = names.filter((name) => isIP(name)).map((address) => `${address}/${isIP(address) === 4 ? 32 : 128}`);
  const isBare = (name: string): boolean =>
    !name.includes(".") && name !== "local" && !hosts.some((other) => other.endsWith(`.${name}`));
  const subtrees = (bases: Partial<GeneralName>[]): GeneralSubtrees | undefined =>
    bases.length > 0
      ? new GeneralSubtrees(bases.map((base) => new GeneralSubtree({ base: new GeneralName(base) })))
      : undefined;
  const constraints = new NameConstraints({
    permittedSubtrees: subtrees([
      ...["local", ...hosts].map((dNSName) => ({ dNSName })),
      ...[...PRIVATE_NETWORKS, ...addresses].map((iPAddress) => ({ iPAddress })),
    ]),
    // A name permits all that is below it, and a machine may be called "dev" or "app".
    excludedSubtrees: subtrees(hosts.filter(isBare).map((name) => ({ dNSName: `.${name}` }))),
  });
  return new x509.Extension(id_ce_nameConstraints, true, AsnConvert.serialize(constraints));
}

function toPem({ cert, key }: Signer): { cert: string; key: string } {
  const pem = KeyObject.from(key).export({ type: "pkcs8", format: "pem" });
  return { cert: `${cert.toString("pem")}\n`, key: pem.toString() };
}
