import "./near-limits.css";
import type { ReactNode } from "react";
import { DEFAULT_ACCOUNT } from "../../../../protocol/account-text.ts";
import { describeNear, limitAt } from "../../../../protocol/limits.ts";
import type { Limit } from "../../../../protocol/usage.ts";
import { useAgentName } from "../../connection/adapters.ts";
import { useLink } from "../../connection/hooks.ts";
import { joinFacts } from "../../lib/format.ts";
import { On, useEachLink, useMachineLabel } from "../../machines/each.tsx";
import { Icon } from "../../ui/icon.tsx";
import { RouteLink } from "../../ui/route-link.tsx";
import { useNow } from "../../ui/time.tsx";

/** Every limit of every machine that is near or reached. */
export function NearLimits(): ReactNode {
  return useEachLink("limits").flatMap(({ connection, value: { limits = [] } }) =>
    limits.map((limit) => (
      <On key={`${connection.machine} ${limit.adapter} ${limit.account}`} connection={connection}>
        <IfNear limit={limit} />
      </On>
    )),
  );
}

/** The limit of the account that is about to be used, if it is near or reached. */
export function NearLimit({ adapter, account = DEFAULT_ACCOUNT }: { adapter?: string; account?: string }): ReactNode {
  const limit = useLink((view) => view.limits?.find((one) => one.adapter === adapter && one.account === account));
  return limit && <IfNear limit={limit} />;
}

function IfNear({ limit }: { limit: Limit }): ReactNode {
  const { adapter, account } = limit;
  const now = useNow(10_000);
  const name = joinFacts(useAgentName(adapter), account !== DEFAULT_ACCOUNT && account, useMachineLabel());
  const text = describeNear(limitAt(limit, now), now);
  if (!text) return null;
  return (
    <RouteLink className="near-limit" to="/usage">
      <span>
        <strong>{name}:</strong> {text}
      </span>
      <Icon name="chevron" size={16} />
    </RouteLink>
  );
}
