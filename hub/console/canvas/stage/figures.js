// A component's card and a link's arrow.

import { h, s } from '../../lib/dom.js';
import { badge } from '../../ui/parts.js';
import { idOf } from '../actions/edits.js';
import { along, pathOf } from '../model/arrows.js';
import { same } from '../model/json.js';
import { CARD } from '../model/layout.js';
import { arrowOf, cardOf } from '../model/looks.js';
import { kindTile } from '../panels/glyphs.js';

/** @import {Curve} from '../model/arrows.js' */
/** @import {Point, Selection} from '../model/types.js' */
/** @import {Editor} from '../state/editor.js' */
/** @import {Stage} from './stage.js' */

/** @param {Point} point */
const placed = ({ x, y }) => ({ left: `${x}px`, top: `${y}px` });

/** @param {unknown[]} names */
const classes = (...names) => names.filter(Boolean).join(' ');

/** @param {Editor} editor @param {Selection} part */
function selectable(editor, part) {
  const isSelected = same(part, editor.selection);
  return { type: 'button', id: idOf(part), 'data-of': part.of, 'data-at': part.at, 'aria-pressed': isSelected };
}

/** In a graph with more links than this, those of the selected component stand out. */
const FEW_LINKS = 6;

/** @param {Editor} editor @param {number} at */
function isAside({ selection, spec: { components, links } }, at) {
  if (selection?.of !== 'components' || links.length <= FEW_LINKS) return false;
  return ![links[at].from, links[at].to].includes(components[selection.at].name);
}

/** @param {Stage} stage @param {number} at @param {Point} place */
export function card({ editor, linking }, at, place) {
  const component = editor.spec.components[at];
  const { name, kind, detail, health, place: cluster, classification, flags } = cardOf(editor, component);
  const flag = flags.at(0);
  const alarm = health.tone === 'bad' ? 'bad' : flags.find((it) => it.tone === 'warn')?.tone;
  return h(
    'button',
    {
      ...selectable(editor, { of: 'components', at }),
      class: classes('cv-card', alarm, linking?.to === name && 'target', linking?.from === name && 'source'),
      'data-name': name,
      'aria-label': [name, kind, health.text, cluster, ...flags.map((it) => it.text)].filter(Boolean).join(', '),
      style: { ...placed(place), width: `${CARD.width}px`, height: `${CARD.height}px` },
    },
    h(
      'span',
      { class: 'cv-title' },
      kindTile(component, kind),
      h('span', { class: 'cv-lines' }, h('strong', null, name), h('small', null, detail)),
      classification && h('span', { class: 'tag', title: 'Classification' }, classification),
    ),
    h('span', { class: 'cv-foot' }, badge(health.tone, health.text), h('small', null, cluster)),
    h('span', { class: 'cv-handle', title: `Drag to what ${name} calls` }),
    flag && h('span', { class: `cv-flag ${flag.tone}` }, flag.text),
  );
}

/** @param {Editor} editor @param {number} at @param {Curve} curve */
export function arrowLine(editor, at, curve) {
  const { state, isParted } = arrowOf(editor, editor.spec.links[at]);
  const [near, end, d] = [along(curve, 0.96), curve[3], pathOf(curve)];
  const turn = (Math.atan2(end.y - near.y, end.x - near.x) * 180) / Math.PI;
  const isSelected = same({ of: 'links', at }, editor.selection);
  return s(
    'g',
    {
      class: classes(
        'cv-arrow',
        state.tone,
        isParted && 'parted',
        isSelected && 'selected',
        isAside(editor, at) && 'aside',
      ),
      'data-of': 'links',
      'data-at': at,
    },
    s('path', { class: 'reach', d }),
    s('path', { class: 'line', d }),
    s('path', {
      class: 'head',
      d: 'M-1 0-9-4.5v9z',
      transform: `translate(${end.x} ${end.y}) rotate(${turn.toFixed(1)})`,
    }),
  );
}

/** @param {Editor} editor @param {number} at @param {Point} place */
export function arrowLabel(editor, at, place) {
  const link = editor.spec.links[at];
  const { state, port, remark } = arrowOf(editor, link);
  return h(
    'button',
    {
      ...selectable(editor, { of: 'links', at }),
      class: classes('cv-label', state.tone, isAside(editor, at) && 'aside'),
      'aria-label': `${link.from} calls ${link.to} at port ${link.port}, ${state.text}`,
      style: placed(place),
    },
    h('span', null, port),
    remark && h('small', null, remark),
  );
}
