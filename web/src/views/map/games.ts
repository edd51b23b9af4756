/** What is known of the games whose rooms can be laid out. */

import type { Run } from "../../api/client";
import { featuresOf } from "../run/conditions";

export interface Slot {
  room: number;
  row: number;
  column: number;
}

export interface Game {
  /** Where to draw the rooms that have been found, and the unknown ones around them. */
  layout: (found: number[]) => Slot[];
  /** The rows of the screen below the score. They start and end on the edges of the map's bins. */
  top: number;
  height: number;
}

const PYRAMID_WIDTHS = [3, 5, 7, 9];
const PITFALL_ROOMS = 255;
const PITFALL_ROW = 8;

const PYRAMID: Slot[] = PYRAMID_WIDTHS.flatMap((width, row) =>
  Array.from({ length: width }, (_, index) => ({ row, column: (9 - width) / 2 + index })),
).map((place, room) => ({ room, ...place }));

/** The part of the pyramid that holds what has been found, and at least its top. */
function pyramid(found: number[]): Slot[] {
  const held = PYRAMID.filter((slot) => slot.row === 0 || found.includes(slot.room));
  const columns = held.map((slot) => slot.column);
  const [left, right, bottom] = [Math.min(...columns), Math.max(...columns), held.at(-1)?.row ?? 0];
  const shown = PYRAMID.filter(({ row, column }) => left <= column && column <= right && row <= bottom);
  return shown.map((slot) => ({ ...slot, column: slot.column - left }));
}

/** The jungle is a ring. It is cut in its longest unexplored stretch, and read like lines of text. */
function jungle(found: number[]): Slot[] {
  const rooms = found.toSorted((a, b) => a - b);
  const gaps = rooms.map(
    (room, index) => (room - (rooms.at(index - 1) ?? 0) + PITFALL_ROOMS - 1) % PITFALL_ROOMS,
  );
  const longest = Math.max(...gaps);
  const first = rooms[gaps.indexOf(longest)] ?? 0;
  return Array.from({ length: PITFALL_ROOMS - longest }, (_, index) => ({
    room: (first + index) % PITFALL_ROOMS,
    row: Math.floor(index / PITFALL_ROW),
    column: index % PITFALL_ROW,
  }));
}

const GAMES: Record<string, Game> = {
  montezuma_revenge: { layout: pyramid, top: 48, height: 160 },
  pitfall: { layout: jungle, top: 48, height: 160 },
};

export function gameOf(run: Run): Game | undefined {
  return ["level", "room", "x", "y"].every((name) => featuresOf(run).includes(name))
    ? GAMES[run.environment.name]
    : undefined;
}

const ITEMS = [
  ["torch", 0x80],
  ["sword", 0x70],
  ["key", 0x0e],
  ["amulet", 0x01],
] as const;

function inventoryText(inventory: number): string {
  const held = ITEMS.flatMap(([item, mask]) => {
    const amount = (inventory & mask).toString(2).replaceAll("0", "").length;
    return amount === 0 ? [] : [amount === 1 ? item : `${amount} ${item}s`];
  });
  return held.join(", ") || "empty";
}

export function featureText(run: Run, name: string, value: number): string {
  return name === "inventory" && gameOf(run) ? inventoryText(value) : String(value);
}
