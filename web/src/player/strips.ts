import { api, type Schemas, unwrap } from "../api/client";

export type Replay = Schemas["Replay"];

const KEPT_STRIPS = 16;

/** A replay's frames, fetched a strip at a time. */
export class Strips {
  private readonly loaded = new Map<number, ImageBitmap>();

  constructor(private readonly replay: Replay) {}

  private stripOf(step: number): number {
    return Math.floor(step / this.replay.strip_steps);
  }

  has(step: number): boolean {
    return this.loaded.has(this.stripOf(step));
  }

  async load(step: number): Promise<void> {
    const strip = this.stripOf(step);
    const params = { path: { replay_id: this.replay.id, strip } };
    const png = await unwrap(
      api.GET("/api/v1/replays/{replay_id}/strips/{strip}.png", { params, parseAs: "blob" }),
    );
    this.loaded.set(strip, await createImageBitmap(png));
    if (this.loaded.size > KEPT_STRIPS) {
      const distance = (other: number) => Math.abs(other - strip);
      const farthest = [...this.loaded.keys()].reduce((a, b) => (distance(b) > distance(a) ? b : a));
      this.loaded.get(farthest)?.close();
      this.loaded.delete(farthest);
    }
  }

  /** Returns whether the frame was there to draw. */
  draw(canvas: HTMLCanvasElement, step: number): boolean {
    const image = this.loaded.get(this.stripOf(step));
    if (!image) return false;
    const { steps, strip_steps } = this.replay;
    const first = this.stripOf(step) * strip_steps;
    canvas.width = image.width;
    canvas.height = image.height / Math.min(strip_steps, steps + 1 - first);
    canvas.getContext("2d")?.drawImage(image, 0, -(step - first) * canvas.height);
    return true;
  }
}
