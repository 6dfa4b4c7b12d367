import type { ReactNode } from "react";
import { Sentence } from "../../ui/sentence.tsx";

export function Section({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <section aria-label={title}>
      <h2 className="section-title">{title}</h2>
      <div className="settings-parts">{children}</div>
    </section>
  );
}

/** A row that is read, not tapped. `children` stand at its end. */
export function Fact(props: {
  title: ReactNode;
  detail?: ReactNode;
  mark?: ReactNode;
  children?: ReactNode;
}): ReactNode {
  const { title, detail, mark, children } = props;
  return (
    <li className="settings-fact">
      {mark}
      <div className="row-text">
        <span className="choice-label">{title}</span>
        {detail && (
          <span className="row-detail">{typeof detail === "string" ? <Sentence text={detail} /> : detail}</span>
        )}
      </div>
      {children}
    </li>
  );
}

export function SmallButton(props: {
  label: string;
  name?: string;
  disabled?: boolean;
  onClick: () => void;
}): ReactNode {
  const { label, name, ...rest } = props;
  return (
    <button type="button" className="button quiet" aria-label={name && `${label} ${name}`} {...rest}>
      {label}
    </button>
  );
}
