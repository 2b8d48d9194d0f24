// The curve of each link. Arrows that meet one side of a card keep apart, and one goes around a card in its way.

import { CARD } from './layout.js';

/** @import {Link, Point} from "./types.js" */

/** @typedef {[Point, Point, Point, Point]} Curve */
/** @typedef {{card: Point, side: Point, other: Point, share: number, bow: number}} End */

const [LEFT, RIGHT, TOP, BOTTOM] = [
  { x: -1, y: 0 },
  { x: 1, y: 0 },
  { x: 0, y: -1 },
  { x: 0, y: 1 },
];
/** The least gap between two cards in which an arrow has room. */
const ROOM = 40;
/** How far an arrow reaches out to go around cards. */
const DETOUR = 96;
/** How far an arrow bends to pass between two rows of cards. */
const BOWS = [0, -56, 56, -104, 104];
const LABEL = { width: 56, height: 28 };

/** @param {Curve} curve @param {number} t @returns {Point} */
export function along([a, b, c, d], t) {
  const u = 1 - t;
  const mix = (/** @type {"x" | "y"} */ it) =>
    u ** 3 * a[it] + 3 * u * u * t * b[it] + 3 * u * t * t * c[it] + t ** 3 * d[it];
  return { x: mix('x'), y: mix('y') };
}

/** @param {Point} card @param {Point} point */
export const covers = (card, { x, y }) =>
  x > card.x && x < card.x + CARD.width && y > card.y && y < card.y + CARD.height;

/** @param {End} end @returns {Point} */
function anchor({ card, side, share }) {
  const part = (/** @type {number} */ way) => (way === 0 ? share : (way + 1) / 2);
  return { x: card.x + CARD.width * part(side.x), y: card.y + CARD.height * part(side.y) };
}

/** @param {[End, End]} ends @returns {Curve} */
function curve([from, to]) {
  const [a, d] = [anchor(from), anchor(to)];
  const gap = Math.abs(from.side.x === 0 ? d.y - a.y : d.x - a.x);
  const reach = from.side === to.side ? DETOUR + gap / 2 : Math.max(gap / 2, ROOM / 2);
  const out = (/** @type {Point} */ point, /** @type {Point} */ side) => ({
    x: point.x + side.x * reach,
    y: point.y + side.y * reach + from.bow,
  });
  return [a, out(a, from.side), out(d, to.side), d];
}

/** The way on which cards hide the least of the arrow. @param {Point} from @param {Point} to @param {Point[]} cards @returns {[End, End]} */
function endsBetween(from, to, cards) {
  const [across, down] = [to.x - from.x, to.y - from.y];
  const ends = (/** @type {Point} */ leaves, /** @type {Point} */ enters, bow = 0) =>
    /** @type {[End, End]} */ ([
      { card: from, side: leaves, other: to, share: 0.5, bow },
      { card: to, side: enters, other: from, share: 0.5, bow },
    ]);
  const level = BOWS.map((bow) => (across > 0 ? ends(RIGHT, LEFT, bow) : ends(LEFT, RIGHT, bow)));
  const upright = down > 0 ? ends(BOTTOM, TOP) : ends(TOP, BOTTOM);
  const arches = across > 0 ? [ends(TOP, TOP), ends(BOTTOM, BOTTOM)] : [ends(BOTTOM, BOTTOM), ends(TOP, TOP)];
  const choices = [
    ...(Math.abs(across) >= CARD.width + ROOM ? level : []),
    ...(Math.abs(down) >= CARD.height + ROOM ? [upright] : []),
    ...(Math.abs(across) >= Math.abs(down) ? arches : [ends(RIGHT, RIGHT), ends(LEFT, LEFT)]),
  ];
  const hidden = (/** @type {[End, End]} */ choice) => {
    const line = curve(choice);
    const points = Array.from({ length: 19 }, (_, step) => along(line, (step + 1) / 20));
    return points.filter((point) => cards.some((card) => covers(card, point))).length;
  };
  let [best, fewest] = [choices[0], Infinity];
  for (const choice of choices) {
    const count = hidden(choice);
    if (count < fewest) [best, fewest] = [choice, count];
    if (count === 0) break;
  }
  return best;
}

/** In the order of the links. One that lacks an end has no curve. @param {Link[]} links @param {Map<string, Point>} places @returns {(Curve | undefined)[]} */
export function arrows(links, places) {
  const cards = [...places.values()];
  const all = links.map((link) => {
    const [from, to] = [places.get(link.from), places.get(link.to)];
    return from && to && endsBetween(from, to, cards);
  });
  const ends = all.flatMap((it) => it ?? []);
  const starts = new Set(all.map((it) => it?.[0]));
  for (const card of cards) {
    for (const side of [LEFT, RIGHT, TOP, BOTTOM]) {
      const meeting = ends.filter((end) => end.card === card && end.side === side);
      // Those that leave to the right begin at the card's dot, unless another arrives there.
      if (side === RIGHT && meeting.every((end) => starts.has(end))) continue;
      meeting.sort((a, b) => (side.x === 0 ? a.other.x - b.other.x : a.other.y - b.other.y));
      for (const [at, end] of meeting.entries()) end.share = (at + 1) / (meeting.length + 1);
    }
  }
  return all.map((it) => it && curve(it));
}

/** Where each link's label is: as near its middle as leaves cards and earlier labels free. @param {(Curve | undefined)[]} curves @param {Point[]} cards */
export function labelPlaces(curves, cards) {
  /** @type {Point[]} */
  const taken = [];
  const isOffCards = (/** @type {Point} */ { x, y }) =>
    cards.every(
      (card) =>
        Math.abs(card.x + CARD.width / 2 - x) >= (CARD.width + LABEL.width) / 2 ||
        Math.abs(card.y + CARD.height / 2 - y) >= (CARD.height + LABEL.height) / 2,
    );
  const isFree = (/** @type {Point} */ { x, y }) =>
    taken.every((it) => Math.abs(it.x - x) >= LABEL.width || Math.abs(it.y - y) >= LABEL.height);
  return curves.map((curve) => {
    if (!curve) return undefined;
    const clear = [0.5, 0.6, 0.4, 0.7, 0.3, 0.85, 0.15].map((t) => along(curve, t)).filter(isOffCards);
    const place = clear.find(isFree) ?? clear[0] ?? along(curve, 0.5);
    taken.push(place);
    return place;
  });
}

/** From a card's handle to the pointer. @param {Point} card @param {Point} point @returns {Curve} */
export function looseArrow(card, point) {
  const start = { x: card.x + CARD.width, y: card.y + CARD.height / 2 };
  const reach = Math.max(Math.abs(point.x - start.x) / 2, ROOM / 2);
  return [start, { x: start.x + reach, y: start.y }, { x: point.x - reach, y: point.y }, point];
}

/** @param {Curve} curve */
export const pathOf = (curve) =>
  curve.map(({ x, y }, at) => `${['M', 'C'][at] ?? ''}${x.toFixed(1)} ${y.toFixed(1)}`).join(' ');
