import { useLayoutEffect, useRef } from "react";
import type { ComponentProps, KeyboardEvent, ReactNode, RefObject } from "react";
import { submits } from "../lib/keyboard.ts";
import { useTouch } from "../lib/layout.ts";

type Props = Pick<
  ComponentProps<"textarea">,
  "placeholder" | "autoFocus" | "disabled" | "onKeyDown" | "onPaste" | "onSelect"
> & {
  ref?: RefObject<HTMLTextAreaElement | null>;
  label: string;
  value: string;
  onChange: (value: string) => void;
};

/** Grows with its text. Enter submits its form, where Enter is not the newline. */
export function TextBox({ ref, label, value, onChange, onKeyDown, ...rest }: Props): ReactNode {
  const ownRef = useRef<HTMLTextAreaElement>(null);
  const box = ref ?? ownRef;
  const touch = useTouch();

  useLayoutEffect(() => {
    const element = box.current;
    if (!element) return;
    // In a sheet it has no size yet: the sheet's own effect, which opens it, runs after this one.
    if (element.offsetHeight === 0) queueMicrotask(() => fitToText(element));
    else fitToText(element);
  }, [box, value]);

  function press(event: KeyboardEvent<HTMLTextAreaElement>): void {
    onKeyDown?.(event);
    if (event.defaultPrevented || !submits(event.nativeEvent, touch)) return;
    event.preventDefault();
    event.currentTarget.form?.requestSubmit();
  }

  return (
    <textarea
      {...rest}
      ref={box}
      className="field"
      rows={1}
      dir="auto"
      aria-label={label}
      value={value}
      onChange={(event) => onChange(event.target.value)}
      onKeyDown={press}
    />
  );
}

function fitToText(element: HTMLTextAreaElement): void {
  // The margin holds its place while it is measured; else the layout would shift and clamp scroll positions.
  element.style.marginTop = `${element.offsetHeight}px`;
  element.style.height = "";
  const height = element.scrollHeight + element.offsetHeight - element.clientHeight;
  element.style.height = element.value ? `${height}px` : "";
  element.style.marginTop = "";
}
