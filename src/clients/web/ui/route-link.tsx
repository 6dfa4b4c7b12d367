import { use } from "react";
import type { ComponentProps, MouseEvent, ReactNode } from "react";
import { ConnectionContext } from "../connection/hooks.ts";
import { navigate } from "../lib/router.ts";
import { onMachine } from "../lib/routes.ts";

type Props = Omit<ComponentProps<"a">, "href" | "onClick"> & { to: string; replace?: boolean };

/** It leads to a screen of the machine that it is shown for. */
export function RouteLink({ to, replace, children, ...rest }: Props): ReactNode {
  const machine = use(ConnectionContext)?.machine ?? "";
  function follow(event: MouseEvent): void {
    if (event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    navigate(to, { replace, machine });
  }
  return (
    <a {...rest} href={onMachine(machine, to)} onClick={follow}>
      {children}
    </a>
  );
}
