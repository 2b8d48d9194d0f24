// The catalogue, from which components are dragged.

import { h, morph } from '../../lib/dom.js';
import { addComponent } from '../actions/edits.js';
import { CARD } from '../model/layout.js';
import { matches, offers } from '../model/shelf.js';
import { follow } from '../stage/dragging.js';
import { kindTile } from './glyphs.js';

/** @import {Group, Offer} from '../model/shelf.js' */
/** @import {Stage} from '../stage/stage.js' */
/** @import {Shelves} from '../state/shelves.js' */

const MOST_SHOWN = 25;

/** What each group says while it is empty. @type {[Group, string][]} */
const GROUPS = [
  ['Workloads', 'None yet.'],
  ['Operators', 'Install an operator in a cluster, and its kinds appear here.'],
  ['Recipes', 'Components that you save as recipes appear here.'],
  ['Applications', 'This namespace has no Application to add.'],
];

/** @param {Offer} offer */
function face({ component, title, detail, warning }) {
  const note = h('small', { class: warning ? 'warn' : null }, warning || detail);
  return [kindTile(component, title), h('span', { class: 'cv-lines' }, h('strong', null, title), note)];
}

/** @param {Stage} stage @param {Offer} offer @param {PointerEvent} press */
function carry(stage, offer, press) {
  if (press.button !== 0) return;
  const ghost = h('div', { class: 'cv-offer cv-ghost' }, face(offer));
  const isOver = (/** @type {PointerEvent} */ event) =>
    stage.element.contains(document.elementFromPoint(event.clientX, event.clientY));
  follow(press, stage.editor.signal, {
    move(event) {
      if (!ghost.isConnected) stage.element.after(ghost);
      Object.assign(ghost.style, { left: `${event.clientX}px`, top: `${event.clientY}px` });
      stage.element.classList.toggle('awaiting', isOver(event));
    },
    drop(event) {
      if (!isOver(event)) return;
      const { x, y } = stage.inGraph(event);
      stage.isFitting = false;
      addComponent(stage.editor, offer.component, { x: x - CARD.width / 2, y: y - CARD.height / 2 });
    },
    end() {
      ghost.remove();
      stage.element.classList.remove('awaiting');
    },
  });
}

/** @param {Stage} stage @param {Offer} offer */
function item(stage, offer) {
  const props = {
    type: 'button',
    class: 'cv-offer',
    title: [offer.title, offer.detail, offer.warning].filter(Boolean).join('\n'),
    'aria-label': `Add ${offer.title}`,
    'aria-description': offer.warning || offer.detail,
    onpointerdown: (/** @type {PointerEvent} */ press) => carry(stage, offer, press),
    onclick: () => addComponent(stage.editor, offer.component, stage.middle),
  };
  return h('button', props, face(offer));
}

/** @param {Stage} stage @param {Shelves} shelves */
export function palette(stage, shelves) {
  const { editor } = stage;
  const search = h('input', {
    type: 'search',
    placeholder: 'Search',
    'aria-label': 'Search the catalogue',
    oninput,
  });
  const list = h('div', { class: 'cv-offers' });
  function oninput() {
    shelves.search = search.value;
    editor.draw();
  }
  function draw() {
    const all = offers(editor.catalogue, shelves.applications, editor.spec);
    const found = all.filter((it) => matches(`${it.title} ${it.detail}`, search.value));
    const groups = GROUPS.map(([group, advice]) => {
      const own = found.filter((it) => it.group === group);
      const problem =
        group === 'Applications' ? shelves.applicationsProblem : group === 'Workloads' && shelves.catalogueProblem;
      const rest = own.length - MOST_SHOWN;
      const note = problem || (own.length === 0 ? advice : rest > 0 && `Search to find ${rest} more.`);
      if (search.value && own.length === 0) return undefined;
      const items = own.slice(0, MOST_SHOWN).map((offer) => item(stage, offer));
      return h('section', { 'aria-label': group }, h('h3', null, group), items, note && h('p', null, note));
    });
    morph(list, groups, search.value && found.length === 0 && h('p', null, 'Nothing has these words.'));
  }
  editor.show(draw);
  return h('aside', { class: 'cv-palette', 'aria-label': 'Catalogue' }, search, list);
}
