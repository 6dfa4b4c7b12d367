import { z } from "zod";
import { DEFAULT_ACCOUNT } from "./account-text.ts";

/** It names a folder, and macOS takes two names that differ in case for one. */
export const AccountName = z
  .string()
  .regex(/^[a-z0-9][a-z0-9._-]{0,39}$/, "must be up to 40 small letters, digits, dots, dashes and underscores")
  .refine((name) => name !== DEFAULT_ACCOUNT, `must not be "${DEFAULT_ACCOUNT}", which is the agent's usual sign-in`);

export const AccountVariables = z
  .record(z.string(), z.string().regex(/^[^\0]+$/, "must have a value"))
  .refine(
    (env) => Object.keys(env).every((name) => /^[A-Za-z_]\w*$/.test(name)),
    "has a name that no variable can have",
  )
  .refine(
    (env) => !Object.keys(env).some((name) => /^(HOME|PATH|CODETAP_\w+)$/.test(name)),
    "cannot set HOME, PATH or CodeTap's own variables",
  );

export const Account = z
  .object({
    name: z.string(),
    adapter: z.string(),
    home: z.string().describe("The agent's home folder for it, which holds its sign-in and its conversations"),
    variables: z.array(z.string()).describe("Their names. No route gives a value"),
    isProjectDefault: z.literal(true).optional().describe("With `cwd`: new sessions of its agent get it there"),
    signedIn: z
      .union([z.boolean(), z.literal("unknown")])
      .optional()
      .describe("Once checked: whether the agent finds a credential"),
    fix: z.string().optional().describe("How to sign in, unless it is signed in"),
  })
  .meta({ id: "Account" });
export type Account = z.infer<typeof Account>;

export const AccountBody = z.object({
  name: AccountName,
  adapter: z.string(),
  env: AccountVariables.optional().describe("For an account that is a set of variables"),
});
export type AccountBody = z.infer<typeof AccountBody>;
