// What the pointer does on the graph: select, move a card, draw a link, pan and zoom.

import { addLink, idOf } from '../actions/edits.js';
import { covers } from '../model/arrows.js';
import { panned, zoomed } from '../model/camera.js';
import { positioned } from '../model/graph.js';
import { positions, snapped } from '../model/layout.js';
import { follow } from './dragging.js';

/** @import {Selection} from '../model/types.js' */
/** @import {Stage} from './stage.js' */

/** @param {Event} event @param {string} selector */
const around = ({ target }, selector) => (target instanceof Element ? target.closest(selector) : null);

/** The card or link that an event is about. @param {Event} event @returns {Selection | undefined} */
export function partOf(event) {
  const found = around(event, '[data-of]');
  if (!found) return undefined;
  return {
    of: found.getAttribute('data-of') === 'links' ? 'links' : 'components',
    at: Number(found.getAttribute('data-at')),
  };
}

/** @param {Stage} stage @param {PointerEvent} press */
function pan(stage, press) {
  const { camera } = stage;
  follow(press, stage.editor.signal, {
    move: (event) => stage.look(panned(camera, { x: event.clientX - press.clientX, y: event.clientY - press.clientY })),
  });
}

/** @param {Stage} stage @param {PointerEvent} press @param {string} name */
function moveCard(stage, press, name) {
  const { editor } = stage;
  const [start, grip] = [positions(editor.spec).get(name), stage.inGraph(press)];
  if (!start) return;
  follow(press, editor.signal, {
    move(event) {
      const { x, y } = stage.inGraph(event);
      const place = snapped({ x: start.x + x - grip.x, y: start.y + y - grip.y });
      stage.isFitting = false;
      editor.edit((spec) => positioned(spec, new Map([[name, place]])), `drag ${press.timeStamp}`);
    },
  });
}

/** @param {Stage} stage @param {PointerEvent} press @param {string} from */
function drawLink(stage, press, from) {
  follow(press, stage.editor.signal, {
    move(event) {
      const point = stage.inGraph(event);
      const under = [...positions(stage.editor.spec)].findLast(
        ([name, place]) => name !== from && covers(place, point),
      );
      stage.linking = { from, point, to: under?.[0] };
      stage.draw();
    },
    drop: () => stage.linking?.to && addLink(stage.editor, from, stage.linking.to),
    end() {
      stage.linking = undefined;
      stage.draw();
    },
  });
}

/** @param {Stage} stage */
export function takePointer(stage) {
  const { editor, element } = stage;
  const nameOf = (/** @type {Selection | undefined} */ part) =>
    part?.of === 'components' ? editor.spec.components[part.at].name : '';

  element.addEventListener('pointerdown', (press) => {
    if (press.button > 1 || around(press, '.cv-tools, .empty')) return;
    const name = nameOf(partOf(press));
    if (!name || press.button === 1) pan(stage, press);
    else if (around(press, '.cv-handle')) drawLink(stage, press, name);
    else moveCard(stage, press, name);
  });

  // Enter and Space on a card come here too.
  element.addEventListener('click', (event) => {
    if (around(event, '.cv-tools, .empty')) return;
    const [part, from] = [partOf(event), stage.linking?.from];
    const name = nameOf(part);
    stage.linking = around(event, '.cv-handle') ? { from: name } : undefined;
    if (from && name && name !== from && !stage.linking) addLink(editor, from, name);
    else editor.select(part, part && idOf(part));
  });

  element.addEventListener(
    'wheel',
    (event) => {
      event.preventDefault();
      const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 20;
      const [x, y] = [-event.deltaX * pixels, -event.deltaY * pixels];
      const factor = Math.exp(Math.max(-25, Math.min(25, y)) / 100);
      const isZoom = event.ctrlKey || event.metaKey;
      stage.look(isZoom ? zoomed(stage.camera, factor, stage.onScreen(event)) : panned(stage.camera, { x, y }));
    },
    { passive: false },
  );
}
