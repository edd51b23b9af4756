import { useState } from "preact/hooks";
import { useCanvas } from "../../components/canvas";
import type { Spot } from "./spots";

export interface Pointed {
  spot: Spot;
  /** Where the spot is in the window. */
  box: DOMRect;
}

export interface SpotEvents {
  onPoint: (pointed: Pointed | null) => void;
  onOpen: (spot: Spot) => void;
}

interface Props extends SpotEvents {
  label: string;
  spots: Spot[];
  columns: number;
  rows: number;
  /** The row of the picture, from its top, that a spot's `y` is drawn in. */
  rowOf: (y: number) => number;
  /** The share of a bin's side that stays clear, to show what lies beneath. */
  gap: number;
}

const ARROWS: Record<string, [number, number]> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};
const REACH_PIXELS = 14;

function nearest(spots: Spot[], distance: (spot: Spot) => number): Spot | undefined {
  return spots.reduce<Spot | undefined>(
    (best, spot) => (best && distance(best) <= distance(spot) ? best : spot),
    undefined,
  );
}

export function HeatLayer({ label, spots, columns, rows, rowOf, gap, onPoint, onOpen }: Props) {
  const [current, setCurrent] = useState<Spot>();
  const canvas = useCanvas(
    (context, width, height) => {
      const [across, down] = [width / columns, height / rows];
      for (const spot of spots) {
        context.fillStyle = spot.colour;
        const [left, top] = [(spot.x + gap / 2) * across, (rowOf(spot.y) + gap / 2) * down];
        context.fillRect(left, top, across * (1 - gap), down * (1 - gap));
      }
    },
    [spots.length, spots[0], columns, rows],
  );

  function boxOf(spot: Spot, whole: DOMRect): DOMRect {
    const [width, height] = [whole.width / columns, whole.height / rows];
    return new DOMRect(whole.left + spot.x * width, whole.top + rowOf(spot.y) * height, width, height);
  }
  const bounds = () => (canvas.current as HTMLCanvasElement).getBoundingClientRect();

  function point(spot?: Spot) {
    setCurrent(spot);
    onPoint(spot ? { spot, box: boxOf(spot, bounds()) } : null);
  }

  function spotUnder({ clientX, clientY }: MouseEvent): Spot | undefined {
    const whole = bounds();
    const distance = (spot: Spot) => {
      const { left, right, top, bottom } = boxOf(spot, whole);
      return Math.hypot(
        Math.max(left - clientX, 0, clientX - right),
        Math.max(top - clientY, 0, clientY - bottom),
      );
    };
    const found = nearest(spots, distance);
    return found && distance(found) < REACH_PIXELS ? found : undefined;
  }

  function move(event: KeyboardEvent) {
    if (event.key === "Escape") point();
    if (event.key === "Enter" && current) onOpen(current);
    const arrow = ARROWS[event.key];
    if (!arrow) return;
    event.preventDefault();
    if (!current) return point(spots[0]);
    const offset = (spot: Spot) => [spot.x - current.x, rowOf(spot.y) - rowOf(current.y)] as const;
    const along = (spot: Spot) => offset(spot)[0] * arrow[0] + offset(spot)[1] * arrow[1];
    const aside = (spot: Spot) => Math.abs(offset(spot)[0] * arrow[1] + offset(spot)[1] * arrow[0]);
    const ahead = spots.filter((spot) => along(spot) > 0);
    point(nearest(ahead, (spot) => along(spot) + 3 * aside(spot)) ?? current);
  }

  return (
    <canvas
      ref={canvas}
      class={`heat ${current ? "pointing" : ""}`}
      tabIndex={spots.length ? 0 : undefined}
      aria-label={`${label}. The arrow keys move between its spots, and Enter opens one's best cell.`}
      onPointerMove={(event) => point(spotUnder(event))}
      onPointerLeave={() => point()}
      onBlur={() => point()}
      onKeyDown={move}
      onClick={(event) => {
        const spot = spotUnder(event);
        if (spot) onOpen(spot);
      }}
    />
  );
}
