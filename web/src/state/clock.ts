import { useEffect, useRef } from "preact/hooks";

/** Calls `advance` with the whole steps that have come due, `rate` of them a second. */
export function useClock(rate: number, advance: (steps: number) => void): void {
  const latest = useRef(advance);
  latest.current = advance;
  useEffect(() => {
    if (rate === 0) return;
    let [due, before] = [0, performance.now()];
    let frame = requestAnimationFrame(function tick() {
      const now = performance.now();
      due += (Math.min(now - before, 100) * rate) / 1000;
      before = now;
      if (due >= 1) latest.current(Math.floor(due));
      due %= 1;
      frame = requestAnimationFrame(tick);
    });
    return () => cancelAnimationFrame(frame);
  }, [rate]);
}
