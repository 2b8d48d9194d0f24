// Pan and zoom. A point of the graph is on the screen at `point * zoom + camera`.

import { CARD } from './layout.js';

/** @import {Point} from "./types.js" */

/** @typedef {{x: number, y: number, zoom: number}} Camera */
/** @typedef {{width: number, height: number}} Size */

const [LEAST_ZOOM, MOST_ZOOM] = [0.1, 2];
const PADDING = 36;

/** @param {Camera} camera @param {Point} screen @returns {Point} */
export const toGraph = ({ x, y, zoom }, screen) => ({ x: (screen.x - x) / zoom, y: (screen.y - y) / zoom });

/** @param {Camera} camera @param {Point} by @returns {Camera} */
export const panned = (camera, by) => ({ ...camera, x: camera.x + by.x, y: camera.y + by.y });

/** What is at this point of the screen stays there. @param {Camera} camera @param {number} factor @param {Point} screen @returns {Camera} */
export function zoomed(camera, factor, screen) {
  const [zoom, fixed] = [Math.min(MOST_ZOOM, Math.max(LEAST_ZOOM, camera.zoom * factor)), toGraph(camera, screen)];
  return { zoom, x: screen.x - fixed.x * zoom, y: screen.y - fixed.y * zoom };
}

/** Shows all cards, no larger than life. @param {Point[]} cards @param {Size} size @returns {Camera} */
export function fitted(cards, { width, height }) {
  if (cards.length === 0) return { x: 0, y: 0, zoom: 1 };
  const [xs, ys] = [cards.map((it) => it.x), cards.map((it) => it.y)];
  const [left, right] = [Math.min(...xs), Math.max(...xs) + CARD.width];
  const [top, bottom] = [Math.min(...ys), Math.max(...ys) + CARD.height];
  const room = Math.min(1, (width - 2 * PADDING) / (right - left), (height - 3 * PADDING) / (bottom - top));
  const zoom = Math.max(LEAST_ZOOM, room);
  return { zoom, x: (width - (left + right) * zoom) / 2, y: (height - (top + bottom) * zoom) / 2 };
}

/** @param {Camera} camera @param {Point[]} cards @param {Size} size */
export function showsAll({ x, y, zoom }, cards, { width, height }) {
  const fits = (/** @type {number} */ start, /** @type {number} */ length, /** @type {number} */ room) =>
    start >= 0 && start + length * zoom <= room;
  return cards.every(
    (card) => fits(card.x * zoom + x, CARD.width, width) && fits(card.y * zoom + y, CARD.height, height),
  );
}

/** Pans as little as shows a card. @param {Camera} camera @param {Point} card @param {Size} size */
export function revealing(camera, card, { width, height }) {
  const shift = (/** @type {number} */ start, /** @type {number} */ length, /** @type {number} */ room) =>
    Math.max(PADDING / 2 - start, Math.min(0, room - PADDING / 2 - start - length * camera.zoom));
  return panned(camera, {
    x: shift(card.x * camera.zoom + camera.x, CARD.width, width),
    y: shift(card.y * camera.zoom + camera.y, CARD.height, height),
  });
}
