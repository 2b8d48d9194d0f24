// Where components are drawn: callers to the left of their dependencies.

/** @import {Point, Spec} from "./types.js" */

export const CARD = { width: 184, height: 88 };
export const GRID = 8;
const COLUMN = CARD.width + 112;
const ROW = CARD.height + 56;
/** The least room between two cards. */
const MARGIN = 24;

/** @param {Point} point @returns {Point} */
export const snapped = ({ x, y }) => ({ x: Math.round(x / GRID) * GRID + 0, y: Math.round(y / GRID) * GRID + 0 });

/** @param {Point} a @param {Point} b */
export const overlap = (a, b) =>
  Math.abs(a.x - b.x) < CARD.width + MARGIN && Math.abs(a.y - b.y) < CARD.height + MARGIN;

/** The first place at or below this one where a card covers no other. @param {Point} wanted @param {Point[]} taken */
export function freePlace(wanted, taken) {
  let place = snapped(wanted);
  while (taken.some((other) => overlap(place, other))) place = { x: place.x, y: place.y + GRID * 6 };
  return place;
}

/** Callers before their dependencies. A circle is opened where it is entered. @param {Spec} spec */
function callersFirst({ components, links }) {
  /** @type {string[]} */
  const finished = [];
  const seen = new Set();
  const visit = (/** @type {string} */ name) => {
    if (seen.has(name)) return;
    seen.add(name);
    for (const link of links.filter((it) => it.from === name).reverse()) visit(link.to);
    finished.unshift(name);
  };
  const names = components.map((it) => it.name);
  for (const name of [...names.filter((it) => !links.some((link) => link.to === it)).reverse(), ...names]) visit(name);
  return finished.filter((name) => names.includes(name));
}

/** A place for every component, whatever it has now. @param {Spec} spec @returns {Map<string, Point>} */
export function arranged(spec) {
  /** @type {Map<string, number>} */
  const depths = new Map();
  const callers = (/** @type {string} */ name) => spec.links.filter((it) => it.to === name).map((it) => it.from);
  for (const name of callersFirst(spec)) {
    depths.set(name, Math.max(-1, ...callers(name).map((caller) => depths.get(caller) ?? -1)) + 1);
  }
  /** @type {Map<string, Point>} */
  const places = new Map();
  for (let depth = 0; places.size < depths.size; depth += 1) {
    const pull = (/** @type {string} */ name) => mean(callers(name).flatMap((caller) => places.get(caller)?.y ?? []));
    const column = [...depths].filter(([, it]) => it === depth).map(([name]) => ({ name, y: pull(name) }));
    const top = mean(column.map((it) => it.y)) - ((column.length - 1) * ROW) / 2;
    column.sort((a, b) => a.y - b.y);
    for (const [row, { name }] of column.entries())
      places.set(name, snapped({ x: depth * COLUMN, y: top + row * ROW }));
  }
  return places;
}

/** @param {number[]} numbers */
const mean = (numbers) => numbers.reduce((sum, it) => sum + it / numbers.length, 0);

/** Each component's own position, or else a free one. @param {Spec} spec @returns {Map<string, Point>} */
export function positions(spec) {
  const places = new Map(spec.components.flatMap(({ name, position }) => (position ? [[name, position]] : [])));
  if (places.size === spec.components.length) return places;
  for (const [name, place] of arranged(spec)) {
    if (!places.has(name)) places.set(name, freePlace(place, [...places.values()]));
  }
  return places;
}
