// Beside the graph: the form of what is selected, or of the System.

import { h, morph } from '../../lib/dom.js';
import { INSPECTOR_ID } from '../stage/keys.js';
import { schemasFor } from '../state/schemas.js';
import { componentView } from './component.js';
import { linkView } from './link.js';
import { systemView } from './system.js';

/** @import {Shelves} from '../state/shelves.js' */

/** @param {Shelves} shelves @param {boolean} maySaveRecipes */
export function inspector(shelves, maySaveRecipes) {
  const { editor } = shelves;
  const element = h('aside', { id: INSPECTOR_ID, class: 'cv-inspector', tabindex: -1, 'aria-label': 'Details' });
  const tools = { shelves, maySaveRecipes, schemaOf: schemasFor(editor) };
  editor.show(() => {
    const { selection, epoch } = editor;
    const view =
      selection && (selection.of === 'links' ? linkView(editor, selection.at) : componentView(tools, selection.at));
    morph(element, h('div', { key: epoch }, view ?? systemView(editor)));
  });
  return element;
}
