// Reactive queries: requests to a worker that are sent again whenever the signals they depend on change.
import { effect, type ReadonlySignal, signal } from "@preact/signals";
import { useEffect, useMemo, useRef } from "preact/hooks";
import { retryCount, WorkerError } from "../runtime/lazy-worker";
import { formatError } from "../runtime/python";

/** The debounce delay of expensive queries, which would otherwise delay the editor's own requests. */
export const TYPING_DEBOUNCE_MS = 250;

export interface QueryResult<T> {
  value?: T;
  errorMessage?: string;
  /** Whether a worker failed, so that sending the request again may succeed. */
  canRetry?: boolean;
}

/**
 * Runs a query, and returns the function that disposes of it. `createRequest` reads signals, and returns
 * the function that sends the request, or undefined to clear the result. It runs again when those signals
 * change. At most one request is in flight, and only the latest one is queued. `onResult` receives each
 * result, and whether no newer request is queued.
 */
export function watchQuery<T>(
  createRequest: () => (() => Promise<T>) | undefined,
  onResult: (result: QueryResult<T>, isCurrent: boolean) => void,
  debounceMs = 0,
): () => void {
  let nextRequest: (() => Promise<T | undefined>) | undefined;
  let isProcessing = false;
  let hasSentRequest = false;
  let isDisposed = false;

  async function processRequests() {
    if (isProcessing) return;
    isProcessing = true;
    hasSentRequest = true;
    // Yield, so that the other effects of the same signal change send their requests first.
    await null;
    while (nextRequest && !isDisposed) {
      const request = nextRequest;
      nextRequest = undefined;
      const result = await request().then(
        (value) => ({ value }),
        (error) => ({
          errorMessage: error.summary ?? formatError(error),
          canRetry: error instanceof WorkerError,
        }),
      );
      if (!isDisposed) onResult(result, !nextRequest);
    }
    isProcessing = false;
  }

  let timer: ReturnType<typeof setTimeout> | undefined;
  const dispose = effect(() => {
    // Reading the signal subscribes this effect to retries.
    retryCount.value;
    nextRequest = createRequest() ?? (async () => undefined);
    clearTimeout(timer);
    if (debounceMs && hasSentRequest) timer = setTimeout(processRequests, debounceMs);
    else processRequests();
  });
  return () => {
    isDisposed = true;
    dispose();
  };
}

/**
 * The hook form of `watchQuery`. It keeps the `createRequest` of the first render, so that function must
 * read all changing state from signals.
 */
export function useQuery<T>(
  createRequest: () => (() => Promise<T>) | undefined,
  debounceMs = 0,
): ReadonlySignal<QueryResult<T>> {
  const result = useMemo(() => signal<QueryResult<T>>({}), []);
  const initialCreateRequest = useRef(createRequest);
  useEffect(
    () => watchQuery(initialCreateRequest.current, (newResult) => (result.value = newResult), debounceMs),
    [result, debounceMs],
  );
  return result;
}
