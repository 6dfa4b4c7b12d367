import type { ReactNode } from "react";
import { Icon } from "./icon.tsx";

interface Props {
  label: string;
  detail?: string;
  onClick: () => void;
  children?: ReactNode;
}

/** A row in a sheet that opens another sheet or screen. */
export function ActionRow({ label, detail, onClick, children }: Props): ReactNode {
  return (
    <button type="button" className="row" onClick={onClick}>
      <span className="row-text">
        <span>{label}</span>
        {detail && <span className="row-detail">{detail}</span>}
      </span>
      {children}
      <Icon name="chevron" size={16} />
    </button>
  );
}
