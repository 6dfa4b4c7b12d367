import "./top-bar.css";
import type { ReactNode } from "react";
import { joinFacts } from "../lib/format.ts";
import { goBack } from "../lib/router.ts";
import { useMachineLabel } from "../machines/each.tsx";
import { Icon } from "./icon.tsx";
import type { IconName } from "./icon.tsx";

interface Props {
  title: string;
  subtitle?: string;
  /** Where Back leads when the screen was opened by its address. */
  parent: string;
  children?: ReactNode;
}

export function TopBar({ title, subtitle, parent, children }: Props): ReactNode {
  const detail = joinFacts(useMachineLabel(), subtitle);
  return (
    <header className="top-bar">
      <BarButton icon="back" label="Back" onClick={() => goBack(parent)} />
      <div className="row-text">
        <h1 className="clip">{title}</h1>
        {detail && <span className="row-detail clip">{detail}</span>}
      </div>
      {children}
    </header>
  );
}

export function BarButton({ icon, label, onClick }: { icon: IconName; label: string; onClick: () => void }): ReactNode {
  return (
    <button type="button" className="bar-button" onClick={onClick}>
      <Icon name={icon} />
      {label}
    </button>
  );
}
