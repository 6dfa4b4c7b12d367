import fs from "node:fs";
import type { Releases } from "../../agents/facets.ts";

/** A version that is unknown is given the benefit of the doubt. So is 0.0.0, which a build from source reports. */
export function isOlder(version: string | null, than: string): boolean {
  const [own, other] = [version ?? "", than].map((text) => /^\d+\.\d+\.\d+/.exec(text)?.[0]);
  return !!own && !!other && own !== "0.0.0" && own.localeCompare(other, "en", { numeric: true }) < 0;
}

/** The command depends on what installed the agent. npm would only add a second copy beside another installer's. */
export function upgradeCommand({ installCommand, ownInstaller }: Releases, binary: string): string {
  const file = fs.realpathSync(binary);
  const formula = /\/(?:Cellar|Caskroom)\/([^/]+)\//.exec(file)?.[1];
  if (formula) return `brew upgrade ${formula}`;
  return ownInstaller?.path.test(file) ? ownInstaller.upgradeCommand : `${installCommand}@latest`;
}
