// Everything that a view depends on is in the address after `#`, so every view can be shared as a link.

/**
 * @typedef {object} Context What a page is given.
 * @property {HTMLElement} root
 * @property {Record<string, string>} params
 * @property {URLSearchParams} query
 * @property {AbortSignal} signal Aborted when the user leaves.
 * @property {import('./types.js').Session} session
 * @property {(text: string) => void} title
 * @property {(isUnsaved: () => boolean) => void} holdWhile Asks before the user leaves.
 */
/** @typedef {{ path: string, load: () => Promise<{ default: (page: Context) => unknown }>, bare?: boolean }} Route */

/** @param {string[]} segments */
export function href(...segments) {
  return `#/${segments.map(encodeURIComponent).join('/')}`;
}

/** @param {string} hash @param {Record<string, string>} query */
export function withQuery(hash, query) {
  return `${hash}?${new URLSearchParams(query)}`;
}

/** @param {string} hash */
export function go(hash) {
  location.hash = hash;
}

/**
 * Changes the query and the address, and leaves the page mounted.
 * @param {URLSearchParams} query @param {Record<string, string>} changes An empty value removes its name.
 */
export function amend(query, changes) {
  for (const [name, value] of Object.entries(changes)) value ? query.set(name, value) : query.delete(name);
  history.replaceState(null, '', `${location.hash.split('?')[0] || '#/'}${query.size ? `?${query}` : ''}`);
}

/** @param {Route[]} routes @param {string} hash */
export function match(routes, hash) {
  const [path, ...search] = hash.replace(/^#?\/?/, '').split('?');
  const segments = path.split('/').filter(Boolean).map(decode);
  const query = new URLSearchParams(search.join('?'));
  for (const route of routes) {
    const pattern = route.path.split('/').filter(Boolean);
    const fits = (/** @type {string} */ part, /** @type {number} */ at) => part[0] === ':' || part === segments[at];
    if (pattern.length !== segments.length || !pattern.every(fits)) continue;
    const named = pattern.flatMap((part, at) => (part[0] === ':' ? [[part.slice(1), segments[at]]] : []));
    return { route, params: Object.fromEntries(named), query, section: segments[0] };
  }
  return undefined;
}

/** @param {string} segment */
function decode(segment) {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}
