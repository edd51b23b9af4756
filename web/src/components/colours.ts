/** Heat colours: from violet to yellow, ever lighter, and all bright enough to show on black. */
const STOPS = [
  [99, 82, 255],
  [170, 62, 208],
  [220, 76, 134],
  [237, 121, 83],
  [253, 180, 47],
  [240, 249, 33],
] as const;

export const HEAT_GRADIENT = `linear-gradient(to right, ${STOPS.map((stop) => `rgb(${stop})`)})`;

/** `share` runs from 0 to 1. */
export function heat(share: number): string {
  const position = Math.max(0, Math.min(share, 1)) * (STOPS.length - 1);
  const low = STOPS[Math.floor(position)] ?? STOPS[0];
  const high = STOPS[Math.ceil(position)] ?? low;
  return `rgb(${low.map((value, channel) => Math.round(value + ((high[channel] ?? 0) - value) * (position % 1)))})`;
}
