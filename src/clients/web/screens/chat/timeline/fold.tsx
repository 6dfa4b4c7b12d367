import "./fold.css";
import type { ReactNode } from "react";
import { Icon } from "../../../ui/icon.tsx";
import { useRemembered } from "./context.ts";

interface Props {
  id: string;
  label: string;
  head: ReactNode;
  children: ReactNode;
}

/** One row that opens. Its children are not rendered until then. */
export function Fold({ id, label, head, children }: Props): ReactNode {
  const [open, setOpen] = useRemembered(`open ${id}`, () => false);
  return (
    <article className="fold" aria-label={label}>
      <button type="button" className="fold-head" aria-expanded={open} onClick={() => setOpen(!open)}>
        {head}
        <Icon name="chevron" size={14} />
      </button>
      {open && <div className="fold-body">{children}</div>}
    </article>
  );
}
