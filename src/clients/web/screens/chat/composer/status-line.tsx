import type { ReactNode } from "react";
import type { Session } from "../../../../../protocol/session.ts";
import { joinFacts } from "../../../lib/format.ts";
import { nameMode } from "../../../lib/modes.ts";
import { Icon } from "../../../ui/icon.tsx";
import { briefUsage } from "../usage.ts";

interface Props {
  session: Session;
  onOpenSettings: () => void;
  onOpenTrim: (() => void) | undefined;
  /** Given while the reader is far from the end. */
  onJumpToEnd: (() => void) | undefined;
}

export function StatusLine({ session, onOpenSettings, onOpenTrim, onJumpToEnd }: Props): ReactNode {
  const model = session.model ?? "Default model";
  const rest = joinFacts(session.effort, session.permissionMode && nameMode(session.permissionMode));
  const meter = briefUsage(session.usage) ?? "Context";
  return (
    <div className="status-line">
      <button
        type="button"
        className="status-settings"
        aria-label={`Model and mode: ${joinFacts(model, rest)}`}
        onClick={onOpenSettings}
      >
        <span className="clip">{model}</span>
        {rest && <span>· {rest}</span>}
        <Icon name="chevron" size={13} />
      </button>
      {onOpenTrim ? (
        <button type="button" className="status-meter" aria-label={`${meter}: trim`} onClick={onOpenTrim}>
          {meter}
          <Icon name="chevron" size={13} />
        </button>
      ) : (
        <span className="status-meter">{briefUsage(session.usage)}</span>
      )}
      {onJumpToEnd && (
        <button type="button" className="button quiet" onClick={onJumpToEnd}>
          <Icon name="down" size={15} />
          Latest
        </button>
      )}
    </div>
  );
}
