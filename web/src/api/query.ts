import { useEffect, useRef, useState } from "preact/hooks";
import { Store } from "../state/store";
import { type ApiError, type Call, isConnected, unwrap } from "./client";

/** A poll rests this many times as long as it took, so that watching takes little from the workers. */
const REST_FACTOR = 100;
/** But never more than this many of its intervals, since a slow network is no load. */
const MOST_INTERVALS = 5;
const RETRY_MS = 2000;

export const isLive = new Store(true);
const refreshes = new Store(0);

/** Ask every open query again, after something has been changed. */
export function refresh(): void {
  refreshes.set(refreshes.value + 1);
}

document.addEventListener("visibilitychange", () => document.hidden || !isLive.value || refresh());
isLive.subscribe((live) => live && refresh());
isConnected.subscribe((connected) => connected && refresh());

export interface Query<T> {
  /** The last answer. It stays while a new one is on its way, so that pages do not flicker. */
  data?: T;
  error?: ApiError;
  /** Whether `data` answers an earlier question. */
  isStale: boolean;
}

/** Loads whenever `key` changes, and then again every `pollMs` if that is not 0. */
export function useLoad<T>(key: unknown[], load: () => Promise<T>, pollMs = 0): Query<T> {
  const question = JSON.stringify([key, pollMs]);
  const [state, setState] = useState<{ question?: string; data?: T; error?: ApiError }>({});
  const latest = useRef({ question, load, pollMs });
  latest.current = { question, load, pollMs };
  const ask = useRef(() => {});

  useEffect(() => {
    let timer = 0;
    let isOpen = true;
    let isWaiting = false;
    let isAskedAgain = false;

    // One request at a time: dragging a slider asks only for where it is when the last answer comes.
    async function send() {
      clearTimeout(timer);
      isAskedAgain = isWaiting;
      if (isWaiting || !isOpen) return;
      isWaiting = true;
      const { question, load, pollMs } = latest.current;
      const started = performance.now();
      try {
        const data = await load();
        setState({ question, data });
        if (pollMs) poll(pollMs, performance.now() - started);
      } catch (caught) {
        const error = caught as ApiError;
        const mayPass = error.status === 0 || error.status === 503;
        setState((last) => (mayPass && last.data !== undefined ? last : { question, error }));
        if (mayPass) timer = setTimeout(send, RETRY_MS);
      }
      isWaiting = false;
      if (isAskedAgain) send();
    }

    function poll(everyMs: number, tookMs: number) {
      const rest = Math.max(everyMs, Math.min(tookMs * REST_FACTOR, everyMs * MOST_INTERVALS));
      timer = setTimeout(() => isLive.value && !document.hidden && send(), rest);
    }

    ask.current = send;
    const unsubscribe = refreshes.subscribe(send);
    return () => {
      isOpen = false;
      unsubscribe();
    };
  }, []);

  // `ask` reads the question through `latest`
  useEffect(() => void ask.current(), [question]);
  return { data: state.data, error: state.error, isStale: state.question !== question };
}

export function useQuery<T>(key: unknown[], call: () => Call<T>, pollMs = 0): Query<T> {
  return useLoad(key, () => unwrap(call()), pollMs);
}
