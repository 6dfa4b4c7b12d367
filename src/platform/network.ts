import { BlockList, isIP } from "node:net";
import { hostname, networkInterfaces } from "node:os";

export const EVERYWHERE = ["0.0.0.0", "::"];
/** Bridges of containers and virtual machines, which no phone is on. */
const VIRTUAL = /^(docker|br-|veth|virbr|vmnet|vboxnet|bridge|lxc|cni|podman)/;

const LOOPBACK_AND_TAILNET = ["127.0.0.0/8", "100.64.0.0/10"];
/** No site on the internet has an address in these. */
export const PRIVATE_NETWORKS = [
  "10.0.0.0/8",
  "172.16.0.0/12",
  "192.168.0.0/16",
  "169.254.0.0/16",
  ...LOOPBACK_AND_TAILNET,
];

/** Whether plain HTTP with this IP address stays off open networks: it is loopback, or inside a tailnet. */
export const isEnclosed = within([...LOOPBACK_AND_TAILNET, "::1/128", "fd7a:115c:a1e0::/48"]);
export const isPrivate = within(PRIVATE_NETWORKS);

function within(networks: string[]): (address: string) => boolean {
  const family = (address: string): "ipv4" | "ipv6" => (address.includes(":") ? "ipv6" : "ipv4");
  const list = new BlockList();
  for (const [start = "", bits] of networks.map((network) => network.split("/")))
    list.addSubnet(start, Number(bits), family(start));
  return (address) => isIP(address) !== 0 && list.check(address, family(address));
}

export function canListenOn(host: string): boolean {
  return EVERYWHERE.includes(host) || isLoopback(host) || isOurAddress(host);
}

export function isLoopback(host: string): boolean {
  return /^(127(\.\d+){3}|::1|localhost)$/.test(host);
}

export function isOurAddress(host: string): boolean {
  return Object.values(networkInterfaces()).some((addresses) => addresses?.some(({ address }) => address === host));
}

export function ownName(): string {
  return hostname().split(".")[0] || "localhost";
}

export function machineNames(): string[] {
  const machine = hostname().toLowerCase();
  return [machine, `${machine.split(".")[0]}.local`];
}

export function localAddresses(): string[] {
  return Object.entries(networkInterfaces())
    .filter(([name]) => !VIRTUAL.test(name))
    .flatMap(([, addresses]) => addresses?.filter(({ family, internal }) => family === "IPv4" && !internal) ?? [])
    .map(({ address }) => address);
}

/** The address that a phone is likeliest to reach, for a server that listens on `host`. */
export function reachableAt(host: string): string {
  if (!EVERYWHERE.includes(host)) return host;
  const found = localAddresses();
  return (
    found.find((address) => address.startsWith("192.168.")) ??
    found.find((address) => /^(10|172)\./.test(address)) ??
    found[0] ??
    "127.0.0.1"
  );
}

/** Where a program on this machine finds a server that listens on `host`. */
export function localOrigin(host: string, port: number): string {
  return httpOrigin(EVERYWHERE.includes(host) || host === "localhost" ? "127.0.0.1" : host, port);
}

export function httpOrigin(name: string, port: number): string {
  return `http://${name.includes(":") ? `[${name}]` : name}:${port}`;
}
