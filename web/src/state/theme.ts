import { Store } from "./store";

type Theme = "light" | "dark";

const system = matchMedia("(prefers-color-scheme: dark)");

function preferred(): Theme {
  const chosen = localStorage.getItem("theme");
  if (chosen === "light" || chosen === "dark") return chosen;
  return system.matches ? "dark" : "light";
}

export const theme = new Store(preferred());

function apply(): void {
  document.documentElement.dataset.theme = preferred();
  theme.set(preferred());
}

export function toggleTheme(): void {
  localStorage.setItem("theme", theme.value === "dark" ? "light" : "dark");
  apply();
}

/** One of the style sheet's colours, for a canvas. */
export function themeColour(name: string): string {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

system.addEventListener("change", apply);
apply();
