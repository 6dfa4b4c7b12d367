import { QueryClientProvider } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { access } from "./connection/access.ts";
import { cache } from "./connection/cache.ts";
import { ConnectionContext } from "./connection/hooks.ts";
import { Frame } from "./frame.tsx";
import { useStore } from "./lib/store.ts";
// This is not loaded on demand: the daemon that has just signed a device out may refuse it the code too.
import { SignIn } from "./screens/sign-in/sign-in.tsx";
import { Boundary } from "./ui/boundary.tsx";
import { Loading, NeedsReload } from "./ui/placeholder.tsx";
import { Toast } from "./ui/toast.tsx";

export function App(): ReactNode {
  return (
    <Boundary fallback={<NeedsReload title="Something went wrong" />}>
      <Gate />
      <Toast />
    </Boundary>
  );
}

function Gate(): ReactNode {
  const state = useStore(access);
  switch (state.phase) {
    case "pairing":
      return <Loading label="Pairing this device…" />;
    case "signed-out":
      return <SignIn notice={state.notice} code={state.code} />;
    case "signed-in":
      return (
        <ConnectionContext key={state.token} value={state.connection}>
          <QueryClientProvider client={cache}>
            <Frame />
          </QueryClientProvider>
        </ConnectionContext>
      );
  }
}
