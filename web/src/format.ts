/** Numbers, times and names as people read them. */

const NONE = "–";
const exact = new Intl.NumberFormat("en", { maximumFractionDigits: 2, signDisplay: "negative" });
const small = new Intl.NumberFormat("en", { maximumSignificantDigits: 3, signDisplay: "negative" });
const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const dates = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

type Maybe = number | null | undefined;

export function number(value: Maybe): string {
  if (value == null || Number.isNaN(value)) return NONE;
  if (value !== 0 && Math.abs(value) < 1e-4) return value.toExponential(1);
  if (Math.abs(value) >= 1000) return exact.format(Math.round(value));
  return (Math.abs(value) < 1 ? small : exact).format(value);
}

export function compact(value: Maybe): string {
  return value == null || Math.abs(value) < 1000 ? number(value) : short.format(value);
}

export function percent(share: Maybe): string {
  return share == null ? NONE : `${number(Number((share * 100).toPrecision(3)))}%`;
}

export function duration(seconds: number): string {
  if (seconds < 59.5) return `${number(Number(seconds.toPrecision(2)))} s`;
  const whole = Math.round(seconds);
  const [large, rest, units] = whole < 3600 ? [60, 1, ["min", "s"]] : [3600, 60, ["h", "min"]];
  const remainder = Math.floor((whole % large) / rest);
  return `${Math.floor(whole / large)} ${units[0]}${remainder ? ` ${remainder} ${units[1]}` : ""}`;
}

export function date(time: string): string {
  return dates.format(new Date(time));
}

export function ago(time: string): string {
  return `${duration(Math.max(0, Math.round((Date.now() - Date.parse(time)) / 1000)))} ago`;
}

export function count(amount: number, noun: string): string {
  return `${number(amount)} ${noun}${amount === 1 ? "" : "s"}`;
}

/** `found_at` becomes "Found at". */
export function words(name: string): string {
  return name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");
}
