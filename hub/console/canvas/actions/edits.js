// The edits that the pointer, the keyboard and the inspector share.

import { toast } from '../../ui/dialog.js';
import { add, connect, MOST_COMPONENTS, MOST_LINKS, remove } from '../model/graph.js';
import { freePlace, positions } from '../model/layout.js';

/** @import {Component, Point, Selection} from '../model/types.js' */
/** @import {Editor} from '../state/editor.js' */

export const STAGE_ID = 'cv-stage';

/** The id of a card, or of a link's label. @param {Selection} selection */
export const idOf = ({ of, at }) => `cv-${of}-${at}`;

/** @param {Editor} editor @param {Component} component @param {Point} wanted */
export function addComponent(editor, component, wanted) {
  const at = editor.spec.components.length;
  if (at >= MOST_COMPONENTS) return toast(`A System has up to ${MOST_COMPONENTS} components.`, 'warn');
  const position = freePlace(wanted, [...positions(editor.spec).values()]);
  editor.edit((spec) => add(spec, { ...component, position }, editor.recipes));
  editor.select({ of: 'components', at }, idOf({ of: 'components', at }));
}

/** @param {Editor} editor @param {string} from @param {string} to */
export function addLink(editor, from, to) {
  const at = editor.spec.links.length;
  if (at >= MOST_LINKS) return toast(`A System has up to ${MOST_LINKS} links.`, 'warn');
  editor.edit((spec) => connect(spec, from, to, editor.recipes));
  editor.select({ of: 'links', at }, idOf({ of: 'links', at }));
}

/** @param {Editor} editor @param {Selection} selection */
export function removePart(editor, selection) {
  editor.edit((spec) => remove(spec, selection));
  editor.select(undefined, STAGE_ID);
}
