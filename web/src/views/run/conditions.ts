import type { Run } from "../../api/client";

const COLUMNS = ["score", "length", "found_at", "seen", "chosen", "visits", "wins", "deaths", "steps", "id"];

/** These features of downscaled cells are hashes, which tell a reader nothing. */
const HASHES = ["area", "spot", "context"];

export function featuresOf(run: Run): string[] {
  const names = [...run.feature_names, ...run.label_names];
  return run.settings.cells === "downscaled" ? names.filter((name) => !HASHES.includes(name)) : names;
}

/** What cells can be sorted and filtered by. */
export function columnsOf(run: Run): string[] {
  return [...new Set([...COLUMNS, ...featuresOf(run)])];
}

/** "Room = 5, score >= 1,000 and seen<3" becomes ["room=5", "score>=1000", "seen<3"]. */
export function parseConditions(text: string, columns: string[]): string[] {
  const tidy = text
    .replace(/(?<=\d)[,_](?=\d{3}\b)/g, "")
    .replaceAll("≥", ">=")
    .replaceAll("≤", "<=")
    .replace(/found at/gi, "found_at")
    .replace(/\s*([<>=!]+)\s*/g, "$1");
  const spelt = (name: string) => columns.find((known) => known.toLowerCase() === name.toLowerCase()) ?? name;
  return tidy
    .split(/[\s,;&]+/)
    .filter((part) => part !== "" && part.toLowerCase() !== "and")
    .map((part) => part.replace(/^[^<>=!]+/, spelt));
}
