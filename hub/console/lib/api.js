// Calls to the hub. The session's cookie counts only beside the header below, which no other site can send.

/** @typedef {{ signal?: AbortSignal, query?: Record<string, string | number | boolean | null | undefined> }} Options */

const DEADLINE_MS = 30_000;

/** Says `signed-out`, and `stale` or `fresh` as polls fail and succeed. */
export const link = new EventTarget();

export class Refusal extends Error {
  /** @param {number} status 0 if the hub did not answer @param {string} reason */
  constructor(status, reason) {
    super(reason);
    this.status = status;
  }
}

/** @param {string} method @param {string} path @param {unknown} [body] @param {Options} [options] @returns {Promise<any>} */
export async function send(method, path, body, { signal, query } = {}) {
  const url = new URL(path, location.origin);
  for (const [name, value] of Object.entries(query ?? {})) {
    if (value !== undefined && value !== null && value !== '') url.searchParams.set(name, String(value));
  }
  const deadline = AbortSignal.timeout(DEADLINE_MS);
  const response = await fetch(url, {
    method,
    headers: { 'transship-console': '1', 'content-type': 'application/json' },
    body: body === undefined ? undefined : JSON.stringify(body),
    signal: signal ? AbortSignal.any([signal, deadline]) : deadline,
  }).catch(() => undefined);
  const answer = await response?.json().catch(() => undefined);
  signal?.throwIfAborted();
  if (!response || (response.status === 200 && answer === undefined)) {
    throw new Refusal(0, 'The hub does not answer. Check your connection.');
  }
  if (response.ok) return answer;
  if (response.status === 401) link.dispatchEvent(new Event('signed-out'));
  throw new Refusal(response.status, answer?.reason ?? `The hub answered with the status ${response.status}.`);
}

/** @param {string} path @param {Options} [options] */
export function get(path, options) {
  return send('GET', path, undefined, options);
}

/** A route of the console's own. @param {string[]} segments */
export function route(...segments) {
  return `/console/api/${segments.map(encodeURIComponent).join('/')}`;
}

/** @param {unknown} error */
export function reasonOf(error) {
  return error instanceof Error ? error.message : String(error);
}

/**
 * Runs `refresh` now, and then again and again while the tab is visible. Runs never overlap.
 * @param {AbortSignal} signal @param {() => Promise<unknown>} refresh
 */
export function poll(signal, refresh, everyMs = 2000) {
  let [timer, running, again] = [0, false, false];
  async function now() {
    clearTimeout(timer);
    again = running;
    if (running || signal.aborted) return;
    running = true;
    try {
      await refresh();
      link.dispatchEvent(new Event('fresh'));
    } catch (error) {
      if (error instanceof Refusal) link.dispatchEvent(new CustomEvent('stale', { detail: error.message }));
      else if (!signal.aborted) reportError(error);
    }
    running = false;
    timer = setTimeout(() => document.hidden || now(), again ? 0 : everyMs);
  }
  document.addEventListener('visibilitychange', () => document.hidden || now(), { signal });
  now();
  return { now };
}
