import "./password-form.css";
import { useState } from "react";
import type { ReactNode } from "react";
import { signInWithPassword } from "../../connection/access.ts";
import type { useAction } from "../../lib/action.ts";
import { Form } from "../../ui/form.tsx";

export function PasswordForm({ action }: { action: ReturnType<typeof useAction> }): ReactNode {
  const [password, setPassword] = useState("");
  return (
    <>
      <p className="sign-in-or">or</p>
      <Form onSubmit={() => action.run(() => signInWithPassword(password))}>
        <input
          className="field"
          type="password"
          aria-label="Password"
          placeholder="Password"
          autoComplete="current-password"
          enterKeyHint="go"
          value={password}
          onChange={(event) => setPassword(event.target.value)}
        />
        <button type="submit" className="button" disabled={action.running || password === ""}>
          Sign in
        </button>
      </Form>
    </>
  );
}
