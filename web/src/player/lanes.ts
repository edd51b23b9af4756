/** A replay's actions as the lanes of a piano roll. */

import type { Replay } from "./strips";

export interface Lane {
  name: string;
  /** From -1 to 1, for the action with this index. */
  level: (index: number) => number;
}

const JOYSTICK = ["UP", "DOWN", "LEFT", "RIGHT", "FIRE"];
const MAX_LANES = 8;

function continuousLanes(actions: number[][]): Lane[] {
  return (actions[0] ?? []).slice(0, MAX_LANES).map((_, part) => {
    const largest = actions.reduce((most, action) => Math.max(most, Math.abs(action[part] ?? 0)), 0) || 1;
    return { name: `a${part}`, level: (index) => (actions[index]?.[part] ?? 0) / largest };
  });
}

export function lanesOf({ actions, action_names: names }: Replay): Lane[] {
  if (names === null) return continuousLanes(actions as number[][]);
  const isJoystick = names.every((name) => /^(NOOP|(UP|DOWN)?(LEFT|RIGHT)?(FIRE)?)$/.test(name));
  if (isJoystick) {
    return JOYSTICK.filter((part) => names.some((name) => name.includes(part))).map((part) => ({
      name: part.toLowerCase(),
      level: (index) => Number(names[actions[index] as number]?.includes(part)),
    }));
  }
  if (names.length > MAX_LANES) {
    return [{ name: "action", level: (index) => (actions[index] as number) / (names.length - 1) }];
  }
  return names.map((name, code) => ({ name, level: (index) => Number(actions[index] === code) }));
}

/** The action that led to `step`. */
export function actionAt({ actions, action_names: names }: Replay, step: number): string {
  const action = actions[step - 1];
  if (action === undefined) return "–";
  return names?.[action as number] ?? (action as number[]).map((part) => part.toFixed(2)).join(" ");
}
