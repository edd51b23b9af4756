import type { Run } from "../../api/client";
import { asText, flattened } from "../../forms/fields";

/** Every word must be in the run's name, status or main settings, or be a setting such as seed=1. */
export function matchesSearch(run: Run, search: string): boolean {
  const { env, cells, heuristic, group } = run.settings;
  const described = [run.name, run.status, env, cells, heuristic, group].join("\n").toLowerCase();
  const settings = Object.entries(flattened(run.settings)).map(([name, value]) =>
    `${name}=${asText(value)}`.toLowerCase(),
  );
  const terms = search
    .normalize()
    .toLowerCase()
    .replace(/\s*=\s*/g, "=")
    .split(/\s+/);
  return terms.every((term) => described.includes(term) || settings.includes(term));
}
