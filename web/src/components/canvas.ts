import { useEffect, useRef } from "preact/hooks";
import { useStore } from "../state/store";
import { theme } from "../state/theme";

export type Painter = (context: CanvasRenderingContext2D, width: number, height: number) => void;

/** A canvas that fills the size its style gives it, and is painted again when `inputs` or the theme change. */
export function useCanvas(paint: Painter, inputs: unknown[]) {
  const ref = useRef<HTMLCanvasElement>(null);
  useEffect(() => {
    const canvas = ref.current as HTMLCanvasElement;
    const observer = new ResizeObserver(() => {
      const { width, height } = canvas.getBoundingClientRect();
      canvas.width = Math.round(width * devicePixelRatio);
      canvas.height = Math.round(height * devicePixelRatio);
      const context = canvas.getContext("2d") as CanvasRenderingContext2D;
      context.scale(devicePixelRatio, devicePixelRatio);
      paint(context, width, height);
    });
    observer.observe(canvas);
    return () => observer.disconnect();
  }, [...inputs, useStore(theme)]);
  return ref;
}
