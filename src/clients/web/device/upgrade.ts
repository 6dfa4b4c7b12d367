import { BUILD } from "../../../protocol/build.ts";
import type { Link, LinkView } from "../../api/link.ts";
import { forgetCurrentPage } from "./shared.ts";
import { withWorker } from "./worker.ts";

/** Whether the daemon has another build than this page. */
export function isOutdated({ status, build }: LinkView): boolean {
  return status === "outdated" || (build !== undefined && build !== BUILD);
}

/** After an upgrade of the daemon, has the service worker fetch the new build and stop opening the old one. */
export function followUpgrades(link: Link): void {
  const unsubscribe = link.subscribe(() => {
    if (!isOutdated(link.view)) return;
    unsubscribe();
    withWorker((registration) => forgetCurrentPage().then(() => registration.update()));
  });
}
