// A page that follows the hub.

import { poll, Refusal } from '../lib/api.js';
import { h, morph } from '../lib/dom.js';
import { sentence } from '../lib/format.js';
import { amend } from '../lib/router.js';
import { empty } from './parts.js';

/**
 * @typedef {object} View What a page's controls read and change.
 * @property {(name: string) => string} asked A part of the address's query.
 * @property {(changes: Record<string, string>) => void} ask Changes the query, and goes back to the first page.
 * @property {() => void} refresh
 */

/** These say that the user is not to see what the page showed, or that it is gone. */
const FINAL = [400, 403, 404];

/** @param {Refusal} refusal */
function refused({ status, message }) {
  const text = h('p', null, status === 403 ? message : sentence(message));
  if (status === 403) return empty('lock', 'You may not see this', text);
  return status === 404 ? empty('search', 'Not found', text) : empty('alert', 'This page cannot be shown', text);
}

/**
 * @template T
 * @param {import('../lib/router.js').Context} page
 * @param {(options: import('../lib/api.js').Options) => Promise<T>} load Is given the address's query.
 * @param {(answer: T, view: View) => import('../lib/dom.js').Child} draw
 */
export function live({ root, query, signal }, load, draw, everyMs = 2000) {
  let isShown = false;
  /** @type {View} */
  const view = {
    asked: (name) => query.get(name) ?? '',
    ask(changes) {
      amend(query, { page: '', ...changes });
      view.refresh();
    },
    refresh: () => polling.now(),
  };
  async function look() {
    try {
      morph(root, draw(await load({ signal, query: Object.fromEntries(query) }), view));
      isShown = true;
    } catch (error) {
      if (!(error instanceof Refusal) || (isShown && !FINAL.includes(error.status))) throw error;
      morph(root, refused(error));
      isShown = false;
    }
  }
  const polling = poll(signal, look, everyMs);
}
