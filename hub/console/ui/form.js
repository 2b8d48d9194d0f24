// A form that calls the hub. A refusal shows in it, and what was typed stays.

import { reasonOf } from '../lib/api.js';
import { h, morph } from '../lib/dom.js';
import { notice } from './parts.js';

/** @import {Child} from '../lib/dom.js' */

/**
 * @param {{ verb: string, act: (values: Record<string, string>) => Promise<unknown>, style?: string }} how
 * @param {Child[]} fields
 */
export function form({ verb, act, style = 'primary' }, ...fields) {
  const trouble = h('div', { class: 'notices' });
  const submit = h('button', { type: 'submit', class: `button ${style}` }, verb);
  /** @param {SubmitEvent} event */
  async function onsubmit(event) {
    event.preventDefault();
    // A button that is really disabled would lose the focus.
    if (submit.ariaDisabled) return;
    submit.ariaDisabled = 'true';
    morph(trouble);
    const values = Object.fromEntries([...new FormData(element)].map(([name, value]) => [name, String(value).trim()]));
    await act(values).catch((error) => morph(trouble, notice('bad', reasonOf(error))));
    submit.ariaDisabled = null;
  }
  const element = h('form', { class: 'stack', onsubmit }, fields, trouble, h('div', { class: 'buttons' }, submit));
  return element;
}

/**
 * A text field that suggests what the hub finds for its text. Any other text is accepted too.
 * @param {import('../lib/dom.js').Props & { name: string }} props @param {(typed: string) => Promise<string[]>} suggest
 */
export function suggesting(props, suggest) {
  const list = h('datalist', { id: `suggested-${props.name}` });
  async function oninput() {
    const typed = input.value;
    const found = await suggest(typed).catch(() => []);
    if (typed === input.value) list.replaceChildren(...found.map((value) => h('option', { value })));
  }
  const input = h('input', { ...props, list: list.id, autocomplete: 'off', spellcheck: 'false', oninput });
  oninput();
  return [input, list];
}

/** The entries of a field that holds several, with commas or spaces between them. @param {string} text */
export function entries(text) {
  return text.split(/[\s,]+/).filter(Boolean);
}
