import type { Schemas } from "../../api/client";
import { heat } from "../../components/colours";
import { compact, number, percent } from "../../format";

export type CellMap = Schemas["CellMap"];
export type Spot = { [Name in keyof CellMap["spots"]]: number } & { colour: string };

export const COLOURS = {
  visits: { name: "Visits", format: compact, isLog: true },
  score: { name: "Score", format: number, isLog: false },
  weight: { name: "Weight", format: percent, isLog: true },
  found_at: { name: "Time found", format: (frames: number) => `${compact(frames)} frames`, isLog: false },
  chosen: { name: "Chosen", format: compact, isLog: true },
  cells: { name: "Cells", format: compact, isLog: true },
};

export type Colour = keyof typeof COLOURS;

export interface Heat {
  spots: Spot[];
  low: number;
  high: number;
}

export function colouredSpots({ spots }: CellMap, colour: Colour): Heat {
  const { isLog } = COLOURS[colour];
  const sorted = spots.value.toSorted((a, b) => a - b);
  const [low = 0, high = 0] = [sorted[0], sorted.at(-1)];
  const least = sorted.find((value) => value > 0) ?? 1;
  const scaled = (value: number) => (isLog ? Math.log(Math.max(value, least / 2)) : value);
  const span = scaled(high) - scaled(low);
  const listed = spots.value.map((value, index) => {
    const at = (values: number[]) => values[index] as number;
    return {
      value,
      room: at(spots.room),
      x: at(spots.x),
      y: at(spots.y),
      cells: at(spots.cells),
      best_cell: at(spots.best_cell),
      found_at: at(spots.found_at),
      colour: heat(span > 0 ? (scaled(value) - scaled(low)) / span : 0.5),
    };
  });
  return { spots: listed, low, high };
}
