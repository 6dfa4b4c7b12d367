import { Serial } from "../../platform/async.ts";
import { ensureCertificate, renewCertificate } from "../../platform/certificates/renewal.ts";
import type { Wanted } from "../../platform/certificates/renewal.ts";
import { readCertificate } from "../../platform/certificates/certificate.ts";
import type { Certificate } from "../../platform/certificates/certificate.ts";
import { LOOPBACK } from "../../platform/config.ts";
import type { Config } from "../../platform/config-file.ts";
import type { Home } from "../../platform/home.ts";
import { isEnclosed, isLoopback, reachableAt } from "../../platform/network.ts";

const REPLACED =
  "The old certificate could not be renewed for this machine's address, so CodeTap made a new one. Each phone must trust it: run `codetap pair`.";

/** The daemon's certificate, which follows the machine from one address to the next. */
export class ServedCertificate {
  /** Set once phones have a new authority to trust. */
  warning: string | undefined;
  readonly #home: Home;
  readonly #config: Config;
  readonly #failed: (error: unknown) => void;
  readonly #changes = new Serial();
  #current: Certificate | undefined;

  constructor(home: Home, config: Config, failed: (error: unknown) => void) {
    this.#home = home;
    this.#config = config;
    this.#failed = failed;
    this.#current = readCertificate(home);
  }

  get current(): Certificate | undefined {
    return this.#current;
  }

  /**
   * Call this before a phone is given the address. On the local network it makes what is missing, even a new
   * authority.
   */
  async ensure(): Promise<void> {
    const { host = LOOPBACK, insecure } = this.#config;
    if (insecure || isLoopback(host) || isEnclosed(host)) return;
    await this.#changes.run(async () => {
      const before = this.#current?.authority?.fingerprint256;
      this.#current = await ensureCertificate(this.#home, this.#wanted());
      if (before && before !== this.#current.authority?.fingerprint256) this.warning = REPLACED;
    });
  }

  /** Runs before each handshake, so that nothing has to watch the network. It never replaces the authority. */
  async renew(): Promise<void> {
    const renewing = this.#changes.run(async () => {
      if (this.#current?.authority) this.#current = await renewCertificate(this.#home, this.#current, this.#wanted());
    });
    await renewing.catch(this.#failed);
  }

  #wanted(): Wanted {
    return { address: reachableAt(this.#config.host ?? LOOPBACK), allowedHosts: this.#config.allowedHosts };
  }
}
