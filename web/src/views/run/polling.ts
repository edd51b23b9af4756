import { type Call, type Run, unwrap } from "../../api/client";
import { type Query, useLoad } from "../../api/query";

/** Part of a question's key: it changes when a run that is not being polled has moved on. */
export function versionOf(run: Run): unknown[] {
  return [run.id, run.status === "exploring" || run.frames];
}

/** For what changes as a run is explored, and only then. */
export function useRunLoad<T>(run: Run, key: unknown, load: () => Promise<T>, pollMs: number): Query<T> {
  return useLoad([versionOf(run), key], load, run.status === "exploring" ? pollMs : 0);
}

export function useRunQuery<T>(run: Run, key: unknown, call: () => Call<T>, pollMs: number): Query<T> {
  return useRunLoad(run, key, () => unwrap(call()), pollMs);
}
