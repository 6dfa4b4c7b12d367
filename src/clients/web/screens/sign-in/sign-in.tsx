import "./sign-in.css";
import { useEffect, useState } from "react";
import type { ReactNode } from "react";
import { anonymousApi, signInWithCode } from "../../connection/access.ts";
import { INSECURE_COST } from "../../device/address.ts";
import { useAction } from "../../lib/action.ts";
import { Callout } from "../../ui/callout.tsx";
import { Form, LITERAL_INPUT } from "../../ui/form.tsx";
import { Logo } from "../../ui/logo.tsx";
import { onDemand } from "../../ui/on-demand.tsx";

const PasswordForm = onDemand("the password form", async () => (await import("./password-form.tsx")).PasswordForm);

/** `notice` says why the user is here; `code` is one from a link that may still work. */
export function SignIn({ notice, code: linkCode }: { notice?: string; code?: string }): ReactNode {
  const [code, setCode] = useState(linkCode ?? "");
  const [takesPassword, setTakesPassword] = useState(false);
  const action = useAction();

  useEffect(() => {
    // If the daemon is out of reach, trying a code says so.
    anonymousApi.signInMethods().then(
      (methods) => setTakesPassword(methods.password),
      () => undefined,
    );
  }, []);

  // A whole pairing link may be pasted: an installed app cannot be opened by one.
  const pair = (): void => action.run(() => signInWithCode(code.slice(code.indexOf("#") + 1).trim()));

  return (
    <main className="scroller sign-in">
      <div className="sign-in-panel">
        <Logo size={56} />
        <h1>Pair with CodeTap</h1>
        <p className="muted">
          Run <code>codetap pair</code> on your computer. Scan the QR code it shows, or type its code here.
        </p>
        {action.error ? <Callout>{action.error}</Callout> : <Callout tone="warning">{notice}</Callout>}
        <Form onSubmit={pair}>
          <input
            {...LITERAL_INPUT}
            className="field"
            aria-label="Pairing code"
            placeholder="Pairing code"
            enterKeyHint="go"
            value={code}
            onChange={(event) => setCode(event.target.value)}
          />
          <button type="submit" className="button primary" disabled={action.running || code.trim() === ""}>
            Pair
          </button>
        </Form>
        {takesPassword && <PasswordForm action={action} />}
        {!isSecureContext && (
          <p className="callout callout-warning">
            <strong>This connection is not encrypted.</strong> {INSECURE_COST}
          </p>
        )}
      </div>
    </main>
  );
}
