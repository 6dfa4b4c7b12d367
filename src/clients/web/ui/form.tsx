import type { ComponentProps, ReactNode } from "react";

type Props = Omit<ComponentProps<"form">, "onSubmit"> & { onSubmit: () => void };

/** A form that never leaves the page. */
export function Form({ onSubmit, ...rest }: Props): ReactNode {
  return (
    <form
      {...rest}
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit();
      }}
    />
  );
}

/** For a field whose text must arrive as typed: a path, a code, keys. */
export const LITERAL_INPUT = { autoCapitalize: "off", autoComplete: "off", autoCorrect: "off", spellCheck: false };

/** For a button beside a field: taking the focus would drop the keyboard. */
export function keepFocus(event: { preventDefault(): void }): void {
  event.preventDefault();
}
