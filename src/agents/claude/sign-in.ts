import { z } from "zod";
import { keychainProblem } from "../../platform/keychain.ts";
import { runProgram } from "../../platform/programs.ts";
import { randomHex } from "../../platform/secrets.ts";
import type { AgentRequest, DriverContext, Launch } from "../adapter.ts";
import type { SignInState } from "../facets.ts";
import { accountIn, signInFix } from "../shared/account.ts";
import { accountSettings } from "./accounts.ts";

const LOG_IN = "Run `claude auth login`.";
const Memory = z.object({ signedIn: z.literal(true) });

export async function checkSignIn({ binary, cwd, env }: Pick<Launch, "binary" | "cwd" | "env">): Promise<SignInState> {
  const ofAccount = accountSettings(env, () => []);
  // Arguments are public, so they only empty what the shared settings set.
  const emptied = Object.fromEntries(Object.entries(ofAccount?.env ?? {}).filter(([, value]) => !value));
  const settings = ofAccount ? ["--settings", JSON.stringify({ ...ofAccount, env: emptied })] : [];
  const { code, stdout } = await runProgram(
    { argv: [binary, ...settings, "auth", "status"], cwd, env },
    { timeoutMs: 10_000 },
  );
  if (code === 0) return { signedIn: true };
  const fix = (await keychainProblem(env)) ?? signInFix(accountIn(env), LOG_IN);
  return { signedIn: /"loggedIn":\s*false/.test(stdout) ? false : "unknown", fix };
}

/** A Claude that is signed out shows its composer all the same, and would spend the first prompt on an error. */
export class SignInGate {
  readonly #context: DriverContext;
  readonly #refresh: () => void;
  #state: "checking" | "closed" | "open" = "open";
  #key = "";
  /** Set when signing in again would not help. */
  #otherFix: string | undefined;
  #sawDialog = false;

  constructor(context: DriverContext, refresh: () => void) {
    this.#context = context;
    this.#refresh = refresh;
    if (context.terminal && !Memory.safeParse(context.memory).success) void this.#check();
  }

  get isOpen(): boolean {
    return this.#state === "open";
  }

  /** `login` opens Claude's own sign-in. After any dialog, the user may have signed in. */
  requests(atComposer: boolean, login: () => Promise<unknown>): AgentRequest[] {
    if (this.#state !== "closed") return [];
    if (atComposer && this.#sawDialog) void this.#check();
    this.#sawDialog = !atComposer;
    return atComposer && this.#state === "closed" ? [this.#request(login)] : [];
  }

  #request(login: () => Promise<unknown>): AgentRequest {
    return {
      key: this.#key,
      kind: "dialog",
      title: "Claude Code needs you to sign in",
      text:
        this.#otherFix ??
        "Sign in here and finish in its terminal, or run `claude auth login` on the machine and check again.",
      options: [
        { id: "login", label: "Sign in" },
        { id: "check", label: "Check again" },
        { id: "skip", label: "Go on anyway" },
      ],
      answer: async ({ option }) => {
        if (option === "login") await login();
        else if (option === "check") await this.#check();
        else this.#open();
      },
    };
  }

  async #check(): Promise<void> {
    this.#state = "checking";
    const state = await checkSignIn(this.#context.launch).catch(() => undefined);
    if (state?.signedIn !== false) return this.#open();
    this.#state = "closed";
    this.#otherFix = state.fix === LOG_IN ? undefined : state.fix;
    this.#key = randomHex(8);
    this.#refresh();
  }

  #open(): void {
    this.#state = "open";
    this.#context.remember({ signedIn: true });
    this.#refresh();
  }
}
