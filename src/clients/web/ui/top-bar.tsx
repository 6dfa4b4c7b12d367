import "./top-bar.css";
import { type ReactNode, use } from "react";
import { joinFacts } from "../lib/format.ts";
import { InSidePane, usePaneCount } from "../lib/layout.ts";
import { goBack, navigate } from "../lib/router.ts";
import { useMachineLabel } from "../machines/each.tsx";
import { Icon } from "./icon.tsx";
import type { IconName } from "./icon.tsx";

interface Props {
  title: string;
  subtitle?: string;
  /** Where Back leads when the screen was opened by its address. */
  parent: string;
  /** In the side pane, only a nested screen has a way back. The tabs serve the others. */
  isNested?: boolean;
  children?: ReactNode;
}

export function TopBar({ title, subtitle, parent, isNested, children }: Props): ReactNode {
  const detail = joinFacts(useMachineLabel(), subtitle);
  const isAside = use(InSidePane);
  const Title = isAside ? "h2" : "h1";
  // The list is beside it, so a screen whose parent is Home has nowhere to go back to.
  const hasList = usePaneCount() > 1;
  return (
    <header className="top-bar">
      {isAside
        ? isNested && <BarButton icon="up" label="Up" onClick={() => navigate(parent)} />
        : !(hasList && parent === "/") && <BarButton icon="back" label="Back" onClick={() => goBack(parent)} />}
      <div className="row-text">
        <Title className="clip">{title}</Title>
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
