// The audit trail, newest first.

import { get, route } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { words } from '../lib/format.js';
import { href } from '../lib/router.js';
import { narrowings, nothing, table, toolbar, turner } from '../ui/list.js';
import { live } from '../ui/live.js';
import { badge, details, empty, heading, muted, when } from '../ui/parts.js';

/** @typedef {Record<'time' | 'kind' | 'subject' | 'actor' | 'message', string> & { details?: object }} Entry */
/** @typedef {{ index: number, hash: string, signed: boolean, entry: Entry }} Line */
/** @typedef {{ items: Line[], older: { segment: number, before: number } | null }} Trail */

/** Each look reads stored objects, and not the hub's cache. */
const WATCH_MS = 10_000;
/** @type {Record<string, string>} */
const PAGES = { Application: 'applications', Cluster: 'fleet', System: 'systems' };
/** @type {Record<string, import('../ui/parts.js').Tone>} */
const TONES = {
  Cleared: 'good',
  Confirmed: 'good',
  Joined: 'good',
  Classified: 'info',
  Decided: 'info',
  MoveEnded: 'info',
  Uncleared: 'warn',
  Brake: 'warn',
  Override: 'warn',
  Frozen: 'warn',
  Blocked: 'bad',
  StopOrdered: 'bad',
  CopyFound: 'bad',
};

/** @param {Line} line */
function subject({ entry }) {
  const [, kind, name] = /^(\w+) (\S+)$/.exec(entry.subject) ?? [];
  if (!kind) return entry.subject;
  const shown = Object.hasOwn(PAGES, kind) ? h('a', { href: href(PAGES[kind], ...name.split('/')) }, name) : name;
  return [shown, h('small', null, kind)];
}

/** @param {Line} line */
function message({ index, hash, signed, entry }) {
  const more = details([
    ['Time', entry.time],
    ['Record', index],
    ['Hash', h('code', null, hash)],
    ['Evidence', signed && 'an agent’s signed statement'],
    ...Object.entries(entry.details ?? {}),
  ]);
  return h('details', { class: 'record' }, h('summary', null, entry.message), more);
}

/** @type {import('../ui/list.js').Column<Line>[]} */
const COLUMNS = [
  { label: 'When', style: 'short', cell: ({ entry }) => muted(when(entry.time)) },
  { label: 'What', cell: ({ entry }) => badge(TONES[entry.kind] ?? 'plain', words(entry.kind)) },
  { label: 'Subject', cell: subject },
  { label: 'Record', style: 'prose', cell: message },
  { label: 'By', cell: ({ entry }) => muted(entry.actor) },
];

/** @param {Trail} trail @param {import('../ui/live.js').View} view */
function draw({ items, older }, view) {
  const from = (/** @type {Trail['older']} */ place) => () =>
    view.ask({ segment: String(place?.segment ?? ''), before: String(place?.before ?? '') });
  const none = older
    ? empty('search', 'Nothing in these records', h('p', null, 'Older ones may match.'))
    : nothing(view, empty('audit', 'Nothing is recorded yet', h('p', null, 'Every event and decision will be.')));
  return [
    heading({ title: 'Audit' }),
    h(
      'section',
      { class: 'card' },
      toolbar(view, 'Any words', narrowings(view, 'subject')),
      items.length ? table(COLUMNS, items, ({ hash }) => hash) : none,
      h(
        'footer',
        { class: 'pager' },
        muted('This page does not check the hash chain. ', h('code', null, 'transship audit verify'), ' does.'),
        turner('Newest', view.asked('segment') !== '', from(null)),
        turner('Older', older !== null, from(older)),
      ),
    ),
  ];
}

/** @param {import('../lib/router.js').Context} page */
export default function audit(page) {
  page.title('Audit');
  live(page, (options) => get(route('audit'), options), draw, WATCH_MS);
}
