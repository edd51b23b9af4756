import { Facts } from "../components/Layout";
import { number } from "../format";
import { asText, flattened } from "./fields";

export function settingText(value: unknown): string {
  if (Array.isArray(value)) return asText(value).replaceAll(",", ", "); // so that it wraps between items
  return Number.isInteger(value) ? number(value as number) : asText(value) || "–";
}

export function SettingsList({ settings }: { settings: object }) {
  return (
    <Facts facts={Object.entries(flattened(settings)).map(([name, value]) => [name, settingText(value)])} />
  );
}
