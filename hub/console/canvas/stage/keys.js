// What the keyboard does on the graph.

import { idOf, removePart } from '../actions/edits.js';
import { arrows, labelPlaces } from '../model/arrows.js';
import { panned } from '../model/camera.js';
import { positioned } from '../model/graph.js';
import { redo, undo } from '../model/history.js';
import { CARD, GRID, positions } from '../model/layout.js';
import { partOf } from './pointer.js';

/** @import {Point, Selection} from '../model/types.js' */
/** @import {Stage} from './stage.js' */

export const INSPECTOR_ID = 'cv-inspector';

/** @type {[string, string][]} */
export const KEYS = [
  ['Enter', 'Add from the catalogue, or select'],
  ['E', 'Go to the form; Escape comes back'],
  ['L', 'Draw a link from this component'],
  ['Arrows', 'Move it; further with Shift'],
  ['Delete', 'Take it out'],
  ['+ − 0', 'Zoom, and show all'],
  ['Ctrl Z', 'Undo; redo with Shift'],
];

const WAYS = new Map([
  ['ArrowLeft', { x: -1, y: 0 }],
  ['ArrowRight', { x: 1, y: 0 }],
  ['ArrowUp', { x: 0, y: -1 }],
  ['ArrowDown', { x: 0, y: 1 }],
]);

/** Pans until a card or a link's label shows. @param {Stage} stage @param {Selection} part */
function reveal(stage, { of, at }) {
  const { spec } = stage.editor;
  const places = positions(spec);
  const middle = of === 'links' && labelPlaces(arrows(spec.links, places), [...places.values()])[at];
  const place = middle
    ? { x: middle.x - CARD.width / 2, y: middle.y - CARD.height / 2 }
    : places.get(spec.components[at]?.name);
  if (place) stage.reveal(place);
}

/** @param {Stage} stage @param {Selection | undefined} part @param {Point} way @param {number} step */
function nudge(stage, part, way, step) {
  const { editor } = stage;
  const name = part?.of === 'components' ? editor.spec.components[part.at].name : '';
  const from = positions(editor.spec).get(name);
  if (!from) return stage.look(panned(stage.camera, { x: -way.x * step * 4, y: -way.y * step * 4 }));
  const place = { x: from.x + way.x * step, y: from.y + way.y * step };
  editor.edit((spec) => positioned(spec, new Map([[name, place]])), `nudge ${name}`);
  stage.reveal(place);
}

/** @param {Stage} stage @param {KeyboardEvent} event @returns {(() => void) | undefined} */
function meaningOf(stage, event) {
  const [{ editor }, part, way] = [stage, partOf(event), WAYS.get(event.key)];
  if (way) return () => nudge(stage, part, way, GRID * (event.shiftKey ? 8 : 1));
  /** @param {typeof stage.linking} linking @param {Selection | undefined} selection */
  const link = (linking, selection) => {
    stage.linking = linking;
    editor.select(selection);
  };
  switch (event.key.toLowerCase()) {
    case 'delete':
    case 'backspace':
      return part && (() => removePart(editor, part));
    case 'e':
      return part && (() => editor.select(part, INSPECTOR_ID));
    case 'l':
      return part?.of === 'components' ? () => link({ from: editor.spec.components[part.at].name }, part) : undefined;
    case 'escape':
      return () => link(undefined, stage.linking && editor.selection);
    case '+':
    case '=':
      return () => stage.zoom(1);
    case '-':
      return () => stage.zoom(-1);
    case '0':
      return () => stage.fit();
  }
  return undefined;
}

/** @param {Stage} stage */
export function takeKeys(stage) {
  const { editor, element } = stage;
  element.addEventListener('keydown', (event) => {
    const act = !event.ctrlKey && !event.metaKey && !event.altKey && meaningOf(stage, event);
    if (!act) return;
    event.preventDefault();
    act();
  });
  element.addEventListener('focusin', (event) => {
    const part = partOf(event);
    if (part && event.target instanceof Element && event.target.matches(':focus-visible')) reveal(stage, part);
  });
  /** @param {KeyboardEvent} event */
  function anywhere(event) {
    const { target, key } = event;
    if (!(target instanceof Element) || target.closest('dialog')) return;
    if (key === 'Escape' && editor.selection && target.closest(`#${INSPECTOR_ID}`)) editor.draw(idOf(editor.selection));
    if (target.matches('input, textarea') || !(event.ctrlKey || event.metaKey) || !/^[yz]$/i.test(key)) return;
    event.preventDefault();
    editor.travel(event.shiftKey || key === 'y' ? redo : undo);
  }
  addEventListener('keydown', anywhere, { signal: editor.signal });
}
