// Saves a component as a Recipe, for others to begin from.

import { reasonOf } from '../../lib/api.js';
import { h, morph } from '../../lib/dom.js';
import { openDialog, toast } from '../../ui/dialog.js';
import { button, field, notice } from '../../ui/parts.js';
import { createRecipe } from '../hub.js';
import { recipeFrom } from '../model/graph.js';

/** @import {Component} from '../model/types.js' */
/** @import {Shelves} from '../state/shelves.js' */

/** @param {Shelves} shelves @param {Component} component */
export function saveRecipe(shelves, component) {
  const { spec, recipes } = shelves.editor;
  const name = h('input', { name: 'recipe', required: true, value: component.name });
  const description = h('input', { name: 'description', maxlength: 1000 });
  const told = h('div', { class: 'stack' });
  /** @param {Event} event */
  async function onsubmit(event) {
    event.preventDefault();
    try {
      await createRecipe(name.value.trim(), {
        ...recipeFrom(spec, component, recipes),
        description: description.value,
      });
      dialog.close();
      toast(`The catalogue has the recipe ${name.value}`);
      shelves.refresh();
    } catch (error) {
      morph(told, notice('bad', reasonOf(error)));
    }
  }
  const buttons = [
    button('Cancel', () => dialog.close()),
    h('button', { type: 'submit', class: 'button primary' }, 'Save'),
  ];
  const dialog = openDialog(
    'Save as a recipe',
    h(
      'form',
      { class: 'stack', onsubmit },
      field('Name', name),
      field('Description', description, 'Everybody who sees the catalogue can read the recipe and its manifest.'),
      told,
      h('div', { class: 'buttons' }, buttons),
    ),
  );
}
