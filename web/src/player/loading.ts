/** Hooks that fetch a replay's timeline and frames as they are needed. */

import { useEffect, useMemo, useState } from "preact/hooks";
import { type ApiError, api, type Schemas, unwrap } from "../api/client";
import { refresh } from "../api/query";
import { type Replay, Strips } from "./strips";

export type Timeline = Schemas["Timeline"];

const RETRY_MS = 1500;

/** Waits out a failure that will pass, and throws any other. */
async function recover(error: ApiError): Promise<void> {
  if (![0, 404, 503].includes(error.status)) throw error;
  if (error.status === 404) refresh(); // the service has forgotten the replay, so the page opens it again
  await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
}

/** The service plays the replay a stretch at a time, and only while someone asks. */
export function useTimeline(replay: Replay, onError: (error: Error) => void): Timeline | undefined {
  const [timeline, setTimeline] = useState<Timeline>();
  useEffect(() => {
    let isOpen = true;
    async function follow() {
      const params = { path: { replay_id: replay.id } };
      while (isOpen) {
        const known = await unwrap(api.GET("/api/v1/replays/{replay_id}/timeline", { params })).catch(
          recover,
        );
        if (known) setTimeline(known as Timeline); // the client forgets that tuples are pairs
        if (known?.played === replay.steps) return;
      }
    }
    follow().catch(onError);
    return () => {
      isOpen = false;
    };
  }, [replay.id]);
  return timeline;
}

/** Fetches the first of `wanted` steps that is missing, and renders again when it has come. */
export function useStrips(replay: Replay, wanted: number[], onError: (error: Error) => void): Strips {
  const strips = useMemo(() => new Strips(replay), [replay.id]);
  const [isLoading, setLoading] = useState(false);
  const missing = wanted.find((step) => !strips.has(step));
  useEffect(() => {
    if (missing === undefined || isLoading) return;
    setLoading(true);
    strips
      .load(missing)
      .catch(recover)
      .then(() => setLoading(false), onError);
  }, [missing, isLoading]);
  return strips;
}
