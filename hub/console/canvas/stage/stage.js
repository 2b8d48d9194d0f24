// The graph, and the camera that looks at it.

import { h, morph, s } from '../../lib/dom.js';
import { STAGE_ID } from '../actions/edits.js';
import { arrows, labelPlaces, looseArrow, pathOf } from '../model/arrows.js';
import { fitted, revealing, showsAll, toGraph, zoomed } from '../model/camera.js';
import { positioned } from '../model/graph.js';
import { arranged, CARD, GRID, positions } from '../model/layout.js';
import { toolButton } from '../panels/glyphs.js';
import { arrowLabel, arrowLine, card } from './figures.js';

/** @import {Point} from '../model/types.js' */
/** @import {Editor} from '../state/editor.js' */

const ZOOM_STEP = 1.25;

export class Stage {
  camera = { x: 0, y: 0, zoom: 1 };
  /** The link that is being drawn. With the keyboard it has no point. @type {{from: string, point?: Point, to?: string} | undefined} */
  linking;
  /** Whether the camera still shows all, as it does until the user moves it or a card. */
  isFitting = true;
  element = h('div', { id: STAGE_ID, class: 'cv-stage', tabindex: -1, role: 'group', 'aria-label': 'The graph' });

  /** @param {Editor} editor @param {() => Node} welcome What shows while there is no component. */
  constructor(editor, welcome) {
    this.editor = editor;
    this.welcome = welcome;
    let before = this.size;
    const resizes = new ResizeObserver(() => {
      const [was, is] = [before, this.size].map((size) =>
        showsAll(this.camera, [...positions(editor.spec).values()], size),
      );
      before = this.size;
      if (this.isFitting || (was && !is)) this.fit();
    });
    resizes.observe(this.element);
    editor.signal.addEventListener('abort', () => resizes.disconnect());
    editor.show(() => this.draw());
  }

  get size() {
    return { width: this.element.clientWidth, height: this.element.clientHeight };
  }

  /** Where a card would be in the middle of the view. */
  get middle() {
    const { x, y } = toGraph(this.camera, { x: this.size.width / 2, y: this.size.height / 3 });
    return { x: x - CARD.width / 2, y: y - CARD.height / 2 };
  }

  /** @param {MouseEvent} event @returns {Point} */
  onScreen({ clientX, clientY }) {
    const { left, top } = this.element.getBoundingClientRect();
    return { x: clientX - left, y: clientY - top };
  }

  /** @param {MouseEvent} event */
  inGraph(event) {
    return toGraph(this.camera, this.onScreen(event));
  }

  /** @param {typeof this.camera} camera */
  look(camera, isFitting = false) {
    [this.camera, this.isFitting] = [camera, isFitting];
    this.draw();
  }

  fit() {
    this.look(fitted([...positions(this.editor.spec).values()], this.size), true);
  }

  /** @param {1 | -1} way */
  zoom(way) {
    this.look(zoomed(this.camera, ZOOM_STEP ** way, { x: this.size.width / 2, y: this.size.height / 2 }));
  }

  /** @param {Point} place */
  reveal(place) {
    const camera = revealing(this.camera, place, this.size);
    if (camera.x !== this.camera.x || camera.y !== this.camera.y) this.look(camera);
  }

  arrange() {
    this.editor.edit((spec) => positioned(spec, arranged(spec)));
    this.fit();
  }

  draw() {
    const { editor, linking, camera, element } = this;
    const { components, links } = editor.spec;
    const places = positions(editor.spec);
    const curves = arrows(links, places);
    const start = linking && places.get(linking.from);
    const loose =
      start && linking.point && s('path', { class: 'cv-loose', d: pathOf(looseArrow(start, linking.point)) });
    const dots = GRID * 3 * camera.zoom * (camera.zoom < 0.5 ? 4 : 1);
    element.style.backgroundPosition = `${camera.x}px ${camera.y}px`;
    element.style.backgroundSize = `${dots}px ${dots}px`;
    element.classList.toggle('stale', editor.isStale);
    element.classList.toggle('linking', linking !== undefined);
    morph(
      element,
      h(
        'div',
        { class: 'cv-world', style: { transform: `translate(${camera.x}px, ${camera.y}px) scale(${camera.zoom})` } },
        s(
          'svg',
          { 'aria-hidden': true },
          curves.map((curve, at) => curve && arrowLine(editor, at, curve)),
          loose,
        ),
        h(
          'div',
          null,
          components.map((it, at) => card(this, at, places.get(it.name) ?? { x: 0, y: 0 })),
        ),
        h(
          'div',
          null,
          labelPlaces(curves, [...places.values()]).map((place, at) => place && arrowLabel(editor, at, place)),
        ),
      ),
      h('p', { class: 'cv-hint', role: 'status' }, this.#hint()),
      components.length === 0 ? this.welcome() : this.#tools(),
    );
  }

  #hint() {
    const [{ linking }, { components, links }] = [this, this.editor.spec];
    if (linking?.point) return `Let go on the component that ${linking.from} calls`;
    if (linking) return `Choose the component that ${linking.from} calls: Tab, then Enter. Escape cancels.`;
    return (
      components.length > 1 && links.length === 0 && 'Drag from the dot of a caller to the component that it calls'
    );
  }

  #tools() {
    return h(
      'div',
      { class: 'cv-tools', key: 'tools' },
      toolButton('minus', 'Zoom out', () => this.zoom(-1)),
      h('span', { class: 'muted' }, `${Math.round(this.camera.zoom * 100)}%`),
      toolButton('plus', 'Zoom in', () => this.zoom(1)),
      toolButton('fit', 'Show all', () => this.fit()),
      toolButton('arrange', 'Arrange', () => this.arrange()),
    );
  }
}
