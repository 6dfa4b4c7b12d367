import type { AnyAgentId } from "../support/agents.ts";
import type { PlanWindow } from "./dialect.ts";

/** The subscriptions that the model tells of, by agent and credential. */
export class Plans {
  #plans: { agent: AnyAgentId; key: string; windows: PlanWindow[] }[] = [];

  set(agent: AnyAgentId, windows: PlanWindow[], key = ""): void {
    this.#plans = [{ agent, key, windows }, ...this.#plans.filter((plan) => plan.agent !== agent || plan.key !== key)];
  }

  /** A window whose reset has passed begins again, unused. */
  of(agent: AnyAgentId, keys: string[]): PlanWindow[] {
    const ofAgent = this.#plans.filter((plan) => plan.agent === agent);
    const plan = ofAgent.find(({ key }) => keys.includes(key)) ?? ofAgent.find(({ key }) => key === "");
    return (plan?.windows ?? []).map((window) =>
      window.resetsAt * 1000 > Date.now()
        ? window
        : { ...window, usedPercent: 0, resetsAt: window.resetsAt + window.minutes * 60 },
    );
  }
}

/** The used-up window that ends last. */
export function spentWindow(windows: PlanWindow[]): PlanWindow | undefined {
  return windows.filter(({ usedPercent }) => usedPercent >= 100).toSorted((a, b) => b.resetsAt - a.resetsAt)[0];
}
