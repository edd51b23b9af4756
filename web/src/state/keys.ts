import { useLayoutEffect, useRef } from "preact/hooks";

function belongsToControl({ target, key }: KeyboardEvent): boolean {
  if (!(target instanceof Element)) return false;
  if (target.closest("dialog, select, textarea, input:not([type=range], [type=checkbox])")) return true;
  return key === " " && target.matches("button, summary, [type=checkbox]");
}

/** Page-wide shortcuts, by `KeyboardEvent.key`. */
export function useKeys(handlers: Record<string, (event: KeyboardEvent) => void>): void {
  const latest = useRef(handlers);
  latest.current = handlers;
  useLayoutEffect(() => {
    function listen(event: KeyboardEvent) {
      const handler = latest.current[event.key];
      if (!handler || event.ctrlKey || event.metaKey || event.altKey || belongsToControl(event)) return;
      event.preventDefault();
      handler(event);
    }
    addEventListener("keydown", listen);
    return () => removeEventListener("keydown", listen);
  }, []);
}
