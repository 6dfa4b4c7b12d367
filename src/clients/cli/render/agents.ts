import type { AdapterInfo } from "../../../protocol/machine.ts";
import { oneLine, plainText } from "../../../protocol/text.ts";
import { inAgentColour, style, table, wrap } from "../output.ts";

export function renderAgents(adapters: AdapterInfo[]): string {
  return table(
    adapters.map((adapter) => {
      const { look, displayName, available, version, problem = "" } = adapter;
      // A problem opens with the agent's name and a few words: "Codex was not found: …".
      const [fault = ""] = problem
        .slice(displayName.length)
        .replace(/^ (was |is )?/, "")
        .split(/[:.]/);
      const status = available ? (version ?? "found") : style("dim", oneLine(fault, 40));
      const caution = available && adapter.caution ? style("yellow", ", may act without asking") : "";
      return [inAgentColour(adapter, `${look.mark} ${displayName}`), status + caution];
    }),
  );
}

export function renderProblems(adapters: AdapterInfo[]): string[] {
  return adapters.flatMap(({ problem, caution }) => problem ?? caution ?? []).map((text) => wrap(plainText(text)));
}
