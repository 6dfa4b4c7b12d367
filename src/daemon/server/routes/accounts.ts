import { projectDefault } from "../../../core/accounts/choice.ts";
import { checkAccount } from "../../../core/accounts/sign-in.ts";
import { realFolder } from "../../../platform/folders.ts";
import type { Account } from "../../../protocol/account.ts";
import type { ACCOUNT_ROUTES } from "../../../protocol/routes/accounts.ts";
import type { Handlers } from "../handlers.ts";
import type { Services } from "../services.ts";

export function accountHandlers({ core }: Services): Handlers<typeof ACCOUNT_ROUTES> {
  const { accounts, environments } = core;
  const checked = async (account: Account): Promise<Account> =>
    checkAccount(core, account, await environments.recent());

  return {
    "GET /api/accounts": async ({ query: { check, cwd } }) => {
      const all = accounts.list();
      for (const account of all)
        if (cwd && projectDefault(accounts, account.adapter, realFolder(cwd)) === account.name)
          account.isProjectDefault = true;
      return check ? Promise.all(all.map(checked)) : all;
    },
    "POST /api/accounts": ({ body }) => checked(accounts.add(body)),
    "DELETE /api/accounts/:name": ({ params, query }) => accounts.remove(params.name, query.adapter),
  };
}
