// Builds and updates elements. Strings always become text nodes, so no name or fact can turn into markup.

/** @typedef {Node | string | number | null | undefined | false | Children} Child */
/** @typedef {{ readonly length: number, [index: number]: Child, flat: Function }} Children An array of them. */
/** @typedef {(event: any) => unknown} Handler */
/** @typedef {Record<string, string | number | boolean | null | undefined | Handler | Record<string, string>>} Props */

/** @type {WeakMap<EventTarget, Map<string, Handler>>} */
const handlers = new WeakMap();
/** The `value` that each control was last given. @type {WeakMap<Node, string>} */
const givenValues = new WeakMap();

/** @param {Event} event */
function dispatch(event) {
  if (event.currentTarget) handlers.get(event.currentTarget)?.get(event.type)?.(event);
}

/** @param {Element} element @param {Map<string, Handler>} byType */
function listen(element, byType) {
  handlers.set(element, byType);
  for (const type of byType.keys()) element.addEventListener(type, dispatch);
}

/** @param {Child[]} children @returns {Node[]} */
function nodes(children) {
  return /** @type {unknown[]} */ (children)
    .flat(Infinity)
    .filter((child) => child !== null && child !== undefined && child !== false && child !== '')
    .map((child) => (child instanceof Node ? child : document.createTextNode(String(child))));
}

/** @param {HTMLElement | SVGElement} element @param {Props | null | undefined} props @param {Child[]} children */
function fill(element, props, children) {
  element.append(...nodes(children));
  const byType = new Map();
  for (const [name, value] of Object.entries(props ?? {})) {
    if (value === null || value === undefined) continue;
    if (typeof value === 'function') byType.set(name.slice(2), value);
    else if (typeof value === 'object') for (const pair of Object.entries(value)) element.style.setProperty(...pair);
    else if (name.startsWith('aria-')) element.setAttribute(name, String(value));
    else if (value !== false) element.setAttribute(name, value === true ? '' : String(value));
  }
  if (props?.value !== undefined && props.value !== null) giveValue(element, String(props.value));
  listen(element, byType);
}

/** @param {Element} element @param {string} value */
function giveValue(element, value) {
  givenValues.set(element, value);
  if (element.matches('input, select, textarea')) Object.assign(element, { value });
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Props | null} [props] @param {Child[]} children
 */
export function h(tag, props, ...children) {
  const element = document.createElement(tag);
  fill(element, props, children);
  return element;
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag @param {Props | null} [props] @param {Child[]} children
 */
export function s(tag, props, ...children) {
  const element = document.createElementNS('http://www.w3.org/2000/svg', tag);
  fill(element, props, children);
  return element;
}

/**
 * Makes the children of `parent` equal the given ones, and keeps focus, selection and what is being typed.
 * @param {Element} parent @param {Child[]} children
 */
export function morph(parent, ...children) {
  const wanted = nodes(children);
  const present = [...parent.childNodes];
  wanted.forEach((next, index) => {
    const old = present[index];
    if (!old) parent.append(next);
    else if (old === next) return;
    else if (old.nodeName !== next.nodeName || keyOf(old) !== keyOf(next)) old.replaceWith(next);
    else if (old instanceof HTMLElement || old instanceof SVGElement) update(old, /** @type {typeof old} */ (next));
    else if (old.nodeValue !== next.nodeValue) old.nodeValue = next.nodeValue;
  });
  for (const surplus of present.slice(wanted.length)) if (!wanted.includes(surplus)) surplus.remove();
}

/** @param {Node} node */
function keyOf(node) {
  return node instanceof Element ? node.getAttribute('key') : null;
}

/** @param {HTMLElement | SVGElement} old @param {HTMLElement | SVGElement} next */
function update(old, next) {
  // The user opens and closes details, and the content security policy refuses `style` as an attribute.
  const isCopied = (/** @type {string} */ name) => name !== 'style' && name !== 'open';
  for (const name of old.getAttributeNames()) if (isCopied(name) && !next.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of next.attributes) {
    if (isCopied(name) && old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  if (old.style.cssText !== next.style.cssText) old.style.cssText = next.style.cssText;
  listen(old, handlers.get(next) ?? new Map());
  morph(old, ...next.childNodes);
  const value = givenValues.get(next);
  const isTyping = old === document.activeElement && old.matches('input, textarea');
  if (value !== undefined && value !== givenValues.get(old) && !isTyping) giveValue(old, value);
  if (old instanceof HTMLInputElement && next instanceof HTMLInputElement) old.checked = next.checked;
}

/** Loads a style sheet once. @param {URL} url @returns {Promise<unknown>} */
export function useStyles(url) {
  if ([...document.styleSheets].some((sheet) => sheet.href === url.href)) return Promise.resolve();
  return new Promise((onload, onerror) => {
    document.head.append(h('link', { rel: 'stylesheet', href: url.href, onload, onerror }));
  });
}

/** @param {string} name @param {string} text @param {string} type */
export function download(name, text, type) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  h('a', { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 10_000);
}
