import { useState } from "react";
import type { ReactNode } from "react";
import { DEFAULT_ACCOUNT } from "../../../../protocol/account-text.ts";
import { PRESENT, useApiQuery } from "../../connection/queries.ts";
import { ChoiceGroup } from "../../ui/choice.tsx";

export interface AccountChoice {
  /** Empty for an agent that has only its default account. */
  names: string[];
  /** What a launch should name. It is undefined while there is no choice to show. */
  chosen: string | undefined;
  choose: (name: string) => void;
  /** False until the accounts are known. `error` says why they did not load. */
  isLoaded: boolean;
  error: string | undefined;
}

/**
 * Gives each agent's accounts for a launch in a folder. Until the user picks one, the choice is `usual`, else the
 * project's default from the config, else the one in `lastUsed`.
 */
export function useAccountChoice(
  cwd: string | undefined,
  lastUsed: Record<string, string | undefined> = {},
): (adapter: string | undefined, usual?: string) => AccountChoice {
  const { data: accounts, error } = useApiQuery(["accounts", cwd], (api) => api.accounts.list({ cwd }), PRESENT);
  const [picked, setPicked] = useState<Record<string, string>>({});
  return (adapter, usual) => {
    // A choice for one project must not outlast a change to another, which may have its own default.
    const key = `${adapter} ${cwd}`;
    const own = accounts?.filter((account) => account.adapter === adapter) ?? [];
    const names = own.length > 0 ? [DEFAULT_ACCOUNT, ...own.map(({ name }) => name)] : [];
    const configured = own.find(({ isProjectDefault }) => isProjectDefault)?.name;
    const wanted = [picked[key], usual, configured, lastUsed[adapter ?? ""], DEFAULT_ACCOUNT];
    const chosen = wanted.find((name) => name && names.includes(name));
    return {
      names,
      chosen,
      choose: (name) => setPicked({ ...picked, [key]: name }),
      isLoaded: accounts !== undefined,
      error: error?.message,
    };
  };
}

export function AccountPicker({ legend = "Account", ...choice }: AccountChoice & { legend?: string }): ReactNode {
  if (choice.names.length === 0) return null;
  return (
    <ChoiceGroup
      legend={legend}
      compact
      choices={choice.names.map((name) => ({ value: name, label: name }))}
      chosen={[choice.chosen]}
      onChoose={choice.choose}
    />
  );
}
