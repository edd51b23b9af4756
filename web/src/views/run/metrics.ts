import type { ProgressPoint } from "../../api/client";
import type { Values } from "../../components/Chart";

export interface Metric {
  title: string;
  values: (points: ProgressPoint[]) => Values;
  isStepped: boolean;
}

const RATE_WINDOW_SECONDS = 3;

/** Reports come in bursts, so a rate is taken over a few seconds. */
function framesPerSecond(points: ProgressPoint[]): Values {
  let first = 0;
  return points.map((point) => {
    while (point.seconds - (points[first + 1]?.seconds ?? point.seconds) >= RATE_WINDOW_SECONDS) first++;
    const start = points[first] as ProgressPoint;
    const seconds = point.seconds - start.seconds;
    return seconds > 0 ? Math.round((point.frames - start.frames) / seconds) : null;
  });
}

function record(title: string, field: keyof ProgressPoint): Metric {
  return { title, values: (points) => points.map((point) => point[field]), isStepped: true };
}

const CELL_SCORE = record("Best exploration score", "best_score");
const EPISODE_SCORE = record("Best exploration score of a finished episode", "best_episode_score");
const OTHERS: Metric[] = [
  { ...record("Cells", "cells"), isStepped: false },
  record("Rooms", "rooms"),
  { title: "Frames per second", values: framesPerSecond, isStepped: false },
];

/** The metrics that any of these histories has. */
export function metricsOf(histories: ProgressPoint[][]): Metric[] {
  const onlyLoses = histories.every((points) => (points.at(-1)?.best_score ?? 0) < 0);
  const metrics = onlyLoses ? [EPISODE_SCORE, ...OTHERS] : [CELL_SCORE, ...OTHERS, EPISODE_SCORE];
  return metrics.filter((metric) =>
    histories.some((points) => metric.values(points).some((v) => v !== null)),
  );
}

/** Where every reward is negative, the highest score is that of a cell which has hardly started. */
export function headlineScore({ best_score, best_episode_score }: ProgressPoint): number | null {
  return (best_score ?? 0) < 0 ? (best_episode_score ?? best_score) : best_score;
}
