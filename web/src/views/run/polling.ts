import type { Run } from "../../api/client";

/** Only a run that is being explored changes. */
export function pollMs(run: Run, whileExploring: number): number {
  return run.status === "exploring" ? whileExploring : 0;
}
