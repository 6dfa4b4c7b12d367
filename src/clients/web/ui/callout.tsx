import "./callout.css";
import type { ReactNode } from "react";
import { Sentence } from "./sentence.tsx";

/** An error or a warning. It is hidden while it has no text. */
export function Callout({
  tone = "error",
  children,
}: {
  tone?: "error" | "warning";
  children: string | undefined;
}): ReactNode {
  if (!children) return null;
  return (
    <p className={`callout callout-${tone} verbatim`} role="alert">
      <Sentence text={children} />
    </p>
  );
}
