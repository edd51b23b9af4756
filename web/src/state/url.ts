/** View state lives in the address, so that any view can be reloaded or shared. */

import { useEffect, useRef, useState } from "preact/hooks";
import { useSearchParams } from "wouter-preact";
import { navigate } from "wouter-preact/use-browser-location";

const SLIDER_DELAY_MS = 350;

type Value = string | number | null;

/** Change some parameters without adding to the history. Null or an empty string removes one. */
export function setParams(changes: Record<string, Value>): void {
  const params = new URLSearchParams(location.search);
  for (const [name, value] of Object.entries(changes)) {
    if (value === null || value === "") params.delete(name);
    else params.set(name, String(value));
  }
  navigate(params.size ? `${location.pathname}?${params}` : location.pathname, { replace: true });
}

export function useParam(name: string, fallback = ""): [string, (value: string) => void] {
  const [params] = useSearchParams();
  return [params.get(name) ?? fallback, (value) => setParams({ [name]: value === fallback ? null : value })];
}

/** A parameter that is one of `choices`. The first is the default. */
export function useChoice<T extends string>(name: string, choices: readonly T[]): [T, (value: T) => void] {
  const [text, set] = useParam(name, choices[0]);
  return [choices.find((choice) => choice === text) ?? (choices[0] as T), set];
}

export function useNumber(name: string): [number | null, (value: number | null) => void] {
  const [text] = useParam(name);
  const value = text === "" ? Number.NaN : Number(text);
  return [Number.isFinite(value) ? value : null, (next) => setParams({ [name]: next })];
}

/** A whole number from 0 to `most`. */
export function useIndex(name: string, most: number, fallback = 0): [number, (value: number) => void] {
  const [value, set] = useNumber(name);
  const index = Math.max(0, Math.min(Math.round(value ?? fallback), most));
  return [index, (next) => set(next === fallback ? null : next)];
}

/** An index that changes faster than browsers let the address change. The address follows once it rests. */
export function useSlider(
  name: string,
  most: number,
  fallback: number,
  isMoving: boolean,
): [number, (value: number) => void] {
  const [linked, setLinked] = useIndex(name, most, fallback);
  const [value, setValue] = useState(linked);
  const written = useRef(linked);
  useEffect(() => {
    // The echo of our own change must not undo a move that has been made since.
    if (linked !== written.current) setValue(linked);
    written.current = linked;
  }, [linked]);
  useEffect(() => {
    if (isMoving || value === written.current) return;
    const timer = setTimeout(() => {
      written.current = value;
      setLinked(value);
    }, SLIDER_DELAY_MS);
    return () => clearTimeout(timer);
  }, [value, isMoving]);
  return [value, (next) => setValue(Math.max(0, Math.min(next, most)))];
}

export function useFlag(name: string): [boolean, (value: boolean) => void] {
  const [text, set] = useParam(name);
  return [text === "1", (value) => set(value ? "1" : "")];
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · goexplore`;
  }, [title]);
}

/** A list of ids, and a way to put one in or take it out. */
export function useIds(name: string): [number[], (id: number) => void] {
  const [text, set] = useParam(name);
  const ids = [...new Set(text.match(/\d+/g)?.map(Number))];
  return [
    ids,
    (id) => set((ids.includes(id) ? ids.filter((other) => other !== id) : [...ids, id]).join("_")),
  ];
}
