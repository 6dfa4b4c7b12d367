import type { Config } from "../platform/config-file.ts";
import { LOOPBACK } from "../platform/config.ts";
import type { Home } from "../platform/home.ts";
import type { Log } from "../platform/log.ts";
import { ownName } from "../platform/network.ts";
import { BUILD } from "../protocol/build.ts";
import type { DaemonInfo } from "../protocol/machine.ts";
import { Addresses } from "./access/addresses.ts";
import { ServedCertificate } from "./access/served-certificate.ts";
import type { Tailnet } from "./access/tailnet.ts";

/** What the daemon says of itself: where it can be reached, and what the user should be warned of. */
export class Status {
  readonly certificate: ServedCertificate;
  readonly addresses: Addresses;
  readonly host: string;
  /** The config's port until the server listens. With 0 there, the system chooses one. */
  port: number;
  tailnet: Tailnet | undefined;
  readonly #log: Log;
  readonly #warnings: string[] = [];

  constructor(home: Home, config: Config, log: Log) {
    this.certificate = new ServedCertificate(home, config, (err) =>
      log.error({ err }, "Could not renew the certificate"),
    );
    this.addresses = new Addresses(config, this.certificate);
    this.host = config.host ?? LOOPBACK;
    this.port = config.port;
    this.#log = log;
  }

  /** The warning is shown for as long as this daemon runs. */
  warn(text: string | undefined): void {
    if (!text) return;
    this.#warnings.push(text);
    this.#log.warn(text);
  }

  info(): DaemonInfo {
    const { addresses, host, port } = this;
    const warnings = [...this.#warnings, this.certificate.warning, this.tailnet?.warning];
    return {
      name: ownName(),
      pid: process.pid,
      build: BUILD,
      host,
      port,
      url: addresses.url(host, port),
      publicUrl: addresses.publicUrl,
      insecure: addresses.insecure || undefined,
      certificate: addresses.certificate?.leaf.fingerprint256,
      warning: warnings.filter(Boolean).join(" ") || undefined,
    };
  }
}
