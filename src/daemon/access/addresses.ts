import type { Socket } from "node:net";
import { covers, namesIn } from "../../platform/certificates/certificate.ts";
import type { Certificate } from "../../platform/certificates/certificate.ts";
import type { Config } from "../../platform/config-file.ts";
import { httpOrigin, isEnclosed, isLoopback, isOurAddress, machineNames, reachableAt } from "../../platform/network.ts";

type Settings = Pick<Config, "allowedHosts" | "publicUrl" | "formerUrls" | "insecure"> &
  Partial<Pick<Config, "previews">>;

/** The names and the address under which this daemon is reached. */
export class Addresses {
  readonly publicUrl: string | undefined;
  readonly insecure: boolean;
  readonly #served: { readonly current?: Certificate };
  readonly #names: string[];
  readonly #origins: string[];
  readonly #framed: string[];

  constructor(
    { allowedHosts, publicUrl, formerUrls = [], insecure = false, previews = [] }: Settings,
    certificate: { readonly current?: Certificate } = {},
  ) {
    this.#served = certificate;
    this.publicUrl = publicUrl;
    this.insecure = insecure;
    this.#origins = publicUrl ? [publicUrl, ...formerUrls] : formerUrls;
    this.#names = [...allowedHosts, ...this.#origins.map((origin) => new URL(origin).hostname)].map(bare);
    const proxies = [...this.#origins, ...previews.flatMap(({ url }) => url ?? [])].map((url) => new URL(url));
    this.#framed = proxies.map(({ protocol, hostname }) => `${protocol}//${hostname}:*`);
  }

  get certificate(): Certificate | undefined {
    return this.#served.current;
  }

  /** Whether a request's Host names this machine. Any other name may be a web page that has pointed its own at us. */
  isOurHost(name: string): boolean {
    const host = bare(name);
    if ([...machineNames(), ...this.#names].includes(host) || isLoopback(host) || isOurAddress(host)) return true;
    return this.certificate !== undefined && covers(this.certificate, host);
  }

  /** The port counts: a dev server on this host is another origin. A proxy may have put its own target in Host. */
  isOurOrigin(origin: string, host: string): boolean {
    return [`http://${host}`, `https://${host}`, ...this.#origins].includes(origin);
  }

  /** For the content policy: a preview has another port of the app's host, or an address from the config. */
  previewSources(hostname: string): string {
    const own = /^[\w.-]+$/.test(hostname) ? [`${hostname}:*`] : [];
    return [...own, ...this.#framed].join(" ") || "'none'";
  }

  /** The address of a proxy of the user's that has this host and port. */
  publicOriginAt(host: string): string | undefined {
    return this.#origins.find((origin) => new URL(origin).host === host);
  }

  /** Whether a connection with no TLS may carry a credential. */
  takesPlainHttp({ remoteAddress, localAddress }: Pick<Socket, "remoteAddress" | "localAddress">): boolean {
    // The Unix socket has no address.
    if (this.insecure || localAddress === undefined) return true;
    const isOwnProxy = this.publicUrl !== undefined && remoteAddress === localAddress;
    // A network may borrow a tailnet's range for its clients, so both ends count.
    return isOwnProxy || (isEnclosed(remoteAddress ?? "") && isEnclosed(localAddress));
  }

  /** Where a phone finds a daemon that listens on `host`. */
  url(host: string, port: number): string {
    if (this.publicUrl) return this.publicUrl;
    const address = reachableAt(host);
    // With --insecure, no phone is made to trust a certificate of ours.
    const secure = this.insecure && this.certificate?.authority ? undefined : this.secureUrl(address, port);
    return secure ?? httpOrigin(address, port);
  }

  /** The HTTPS address under this name, or under one that the certificate has. */
  secureUrl(name: string, port: number): string | undefined {
    const { certificate } = this;
    if (!certificate) return undefined;
    const host = bare(name);
    const named = namesIn(certificate).find((other) => isLoopback(other) === isLoopback(host));
    return httpOrigin(covers(certificate, host) ? host : (named ?? host), port).replace("http", "https");
  }

  /**
   * For a phone that has yet to trust the certificate of `url`: the page that helps it to, and what it should find.
   * That page is not encrypted, so the network could change it, and it must never be given a pairing code.
   */
  trustAt(url: string): { url: string; fingerprint: string } | undefined {
    const authority = this.certificate?.authority;
    const { protocol, hostname, port } = new URL(url);
    if (!authority || this.publicUrl || protocol !== "https:" || isEnclosed(bare(hostname)) || isLoopback(hostname))
      return undefined;
    return { url: httpOrigin(bare(hostname), Number(port) || 443), fingerprint: authority.fingerprint256 };
  }
}

function bare(name: string): string {
  return name.toLowerCase().replace(/^\[|\]$|\.$/g, "");
}
