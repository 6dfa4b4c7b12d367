import type { Core } from "../../core/core.ts";
import { Alarm, Serial } from "../../platform/async.ts";
import type { PreviewPlace } from "../../platform/config-file.ts";
import { LOOPBACK } from "../../platform/config.ts";
import { errnoOf } from "../../platform/files.ts";
import { digestOf } from "../../platform/home.ts";
import { proxyOf, serveForNow } from "../../platform/tailscale/serve.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { Access } from "../access/access.ts";
import type { Addresses } from "../access/addresses.ts";
import type { ServedCertificate } from "../access/served-certificate.ts";
import type { Gate, Target } from "./gate.ts";
import type { Holder } from "./passes.ts";

export interface Wish {
  /** Names the machine, the session and the port. */
  key: string;
  /** Made once for each gate, and closed with it. */
  target(closed: AbortSignal): Promise<Target>;
  /** Where the asking device has the app. */
  appOrigin: string;
  /** That origin is a proxy's, so another port of its host does not lead here. */
  isProxied: boolean;
  holder: Holder;
  path: string;
}

interface Open {
  gate: Gate;
  closing: AbortController;
  /** The port of Tailscale's that leads to it. */
  served?: Promise<number>;
}

/** Above the tasks' ports, and below those that Linux and macOS hand out by themselves. */
const PORTS = { first: 30_000, count: 2700, step: 2, tries: 50 };
const MOST_GATES = 32;
const UNUSED_MS = 12 * 3600_000;

/** Gives each preview a gate, and finds the address under which a device can reach that. */
export class Previews {
  readonly #core: Core;
  readonly #addresses: Addresses;
  readonly #certificate: ServedCertificate;
  readonly #open = new Map<string, Open>();
  readonly #changes = new Serial();
  readonly #sweep = new Alarm(() => void this.#changes.run(() => this.#closeUnused()));

  constructor(core: Core, access: Access, addresses: Addresses, certificate: ServedCertificate) {
    this.#core = core;
    this.#addresses = addresses;
    this.#certificate = certificate;
    access.onRevoke((deviceId) => this.#open.forEach(({ gate }) => gate.revoke(deviceId)));
  }

  /** A link that works once. */
  link(wish: Wish): Promise<string> {
    return this.#changes.run(async () => {
      const { previews } = this.#core.config;
      const withUrl = previews.filter(({ url }) => url && !this.#addresses.isOurOrigin(url, ""));
      const isByTailscale = wish.isProxied && withUrl.length === 0;
      if (isByTailscale) await this.#refuseUnlessTailscale(wish.appOrigin);
      const places = wish.isProxied && !isByTailscale ? withUrl : previews;
      const open = await this.#gateFor(wish, places);
      const url = new URL(
        (wish.isProxied && places.find(({ port }) => port === open.gate.port)?.url) || wish.appOrigin,
      );
      if (isByTailscale) url.port = String(await this.#serve(open));
      else if (!wish.isProxied) url.port = String(open.gate.port);
      if (!this.#sweep.isSet) this.#sweep.set(UNUSED_MS);
      return open.gate.link(url.origin, wish);
    });
  }

  async stop(): Promise<void> {
    this.#sweep.stop();
    await this.#changes.run(() => Promise.all([...this.#open.keys()].map((key) => this.#close(key))));
  }

  async #gateFor(wish: Wish, places: PreviewPlace[]): Promise<Open> {
    const ports = places.length > 0 ? places.map(({ port }) => port) : portsFor(wish.key);
    const known = this.#open.get(wish.key);
    if (known && (places.length === 0 || ports.includes(known.gate.port))) return known;
    await this.#close(wish.key);
    const rivals = [...this.#open].filter(([, { gate }]) => places.length === 0 || ports.includes(gate.port));
    const [oldest] = rivals.toSorted(
      ([, a], [, b]) => Number(a.gate.isInUse) - Number(b.gate.isInUse) || a.gate.usedAt - b.gate.usedAt,
    );
    if (oldest && rivals.length >= (places.length || MOST_GATES)) await this.#close(oldest[0]);
    const closing = new AbortController();
    try {
      const open = { gate: await this.#listen(wish.key, await wish.target(closing.signal), ports), closing };
      this.#open.set(wish.key, open);
      return open;
    } catch (error) {
      closing.abort();
      throw error;
    }
  }

  async #listen(key: string, target: Target, ports: number[]): Promise<Gate> {
    const { Gate } = await import("./gate.ts");
    const { host = LOOPBACK } = this.#core.config;
    const setting = {
      id: digestOf(key).slice(0, 16),
      host,
      addresses: this.#addresses,
      certificate: this.#certificate,
    };
    for (const port of ports) {
      try {
        return await Gate.open(target, { ...setting, port });
      } catch (error) {
        if (errnoOf(error) !== "EADDRINUSE" && errnoOf(error) !== "EACCES") throw error;
      }
    }
    throw new CodeTapError(
      "unavailable",
      `No port is free for a preview (tried ${ports.slice(0, 5).join(", ")}). Name others under "previews" in ${this.#core.home.config}.`,
    );
  }

  async #refuseUnlessTailscale(appOrigin: string): Promise<void> {
    const { environments, home } = this.#core;
    if (await proxyOf(await environments.recent(), appOrigin).catch(() => undefined)) return;
    const { protocol, hostname } = new URL(appOrigin);
    const example = JSON.stringify([{ port: 3457, url: `${protocol}//preview.${hostname}` }]);
    throw new CodeTapError(
      "unavailable",
      `A preview needs an address of its own, and ${appOrigin} passes on only the app's. Let your proxy or tunnel pass a second address on to a free port of this machine. Then name both in ${home.config}, as in "previews": ${example}, and restart CodeTap.`,
    );
  }

  #serve(open: Open): Promise<number> {
    const start = async (): Promise<number> => {
      const failed = new AbortController();
      try {
        const signal = AbortSignal.any([open.closing.signal, failed.signal]);
        const { port, ended } = await serveForNow(await this.#core.environments.recent(), open.gate.port, signal);
        void ended.then(() => (open.served = undefined));
        return port;
      } catch (error) {
        failed.abort();
        open.served = undefined;
        throw error;
      }
    };
    return (open.served ??= start());
  }

  async #closeUnused(): Promise<void> {
    for (const [key, { gate }] of this.#open)
      if (!gate.isInUse && Date.now() - gate.usedAt >= UNUSED_MS) await this.#close(key);
    if (this.#open.size > 0) this.#sweep.set(UNUSED_MS);
  }

  async #close(key: string): Promise<void> {
    const open = this.#open.get(key);
    this.#open.delete(key);
    open?.closing.abort();
    await open?.gate.close();
  }
}

/** The same server gets the same origin each time, so that its page finds its storage again. Odd ports are left to Tailscale. */
function portsFor(key: string): number[] {
  const { first, count, step, tries } = PORTS;
  const start = Number.parseInt(digestOf(key).slice(0, 8), 16);
  return Array.from({ length: tries }, (_, index) => first + (((start + index) * step) % count));
}
