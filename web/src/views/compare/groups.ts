/** Runs that differ only in their seed, and the bands that they make. */

import type { ProgressPoint, Run } from "../../api/client";
import type { Axis, Line, Values } from "../../components/Chart";
import { flattened } from "../../forms/fields";
import { settingText } from "../../forms/SettingsList";
import type { Metric } from "../run/metrics";

export interface Group {
  label: string;
  runs: Run[];
}

export type Histories = Map<number, ProgressPoint[]>;

const GRID_POINTS = 400;
const NOT_A_VARIANT = ["name", "group", "seed", "frames"];

export function settingsOf(run: Run): Record<string, unknown> {
  return flattened({ ...run.settings, versions: run.versions });
}

export function differingSettings(runs: Run[]): string[] {
  const all = runs.map(settingsOf);
  const names = new Set(all.flatMap(Object.keys));
  return [...names].filter((name) => new Set(all.map((settings) => settingText(settings[name]))).size > 1);
}

export function groupBySeed(runs: Run[]): Group[] {
  const varying = differingSettings(runs).filter((name) => !NOT_A_VARIANT.includes(name));
  const variant = (run: Run, names: string[]) => names.map((name) => settingText(settingsOf(run)[name]));
  const groups = [...Map.groupBy(runs, (run) => JSON.stringify(variant(run, varying))).values()];

  // A label names only as many settings as it takes to tell the groups apart.
  const labels = (names: string[]) => groups.map(([run]) => String(variant(run as Run, names)));
  const telling: string[] = [];
  for (const name of varying) {
    if (new Set(labels([...telling, name])).size > new Set(labels(telling)).size) telling.push(name);
  }
  return groups.map((members) => {
    const first = members[0] as Run;
    const parts = variant(first, telling).map((value, index) =>
      ["env", "cells", "heuristic"].includes(telling[index] ?? "") ? value : `${telling[index]} ${value}`,
    );
    const label = `${parts.join(", ") || first.settings.env} (${members.length} seeds)`;
    return { label: members.length > 1 ? label : first.name, runs: members };
  });
}

/** Even positions from 0 to the longest history's end, and the end of every other. */
export function gridOf(histories: Histories, axis: Axis): number[] {
  const ends = [...histories.values()].map((points) => points.at(-1)?.[axis] ?? 0);
  const even = Array.from({ length: GRID_POINTS }, (_, index) => (Math.max(...ends) * index) / GRID_POINTS);
  return [...new Set([...even, ...ends])].sort((a, b) => a - b);
}

/** The last value at or before each position, and nothing past the run's end. */
function resampled(points: ProgressPoint[], metric: Metric, axis: Axis, grid: number[]): Values {
  const values = metric.values(points);
  const end = points.at(-1)?.[axis] ?? -1;
  let index = 0;
  return grid.map((position) => {
    while ((points[index + 1]?.[axis] ?? Number.POSITIVE_INFINITY) <= position) index++;
    return position > end ? null : (values[index] ?? null);
  });
}

export function mean(values: number[]): number | null {
  return values.length ? values.reduce((sum, value) => sum + value) / values.length : null;
}

export function lineOf(group: Group, histories: Histories, metric: Metric, axis: Axis, grid: number[]): Line {
  const curves = group.runs.map((run) => resampled(histories.get(run.id) ?? [], metric, axis, grid));
  const columns = grid.map((_, index) => curves.flatMap((curve) => curve[index] ?? []));
  const edge = (pick: (...values: number[]) => number) =>
    columns.map((values) => (values.length ? pick(...values) : null));
  const band = curves.length > 1 ? { low: edge(Math.min), high: edge(Math.max) } : undefined;
  return { label: group.label, values: columns.map(mean), band };
}
