// Keeps edits that are not deployed in the tab's storage, so that a reload, another page or a new sign-in loses none.

import { toast } from '../../ui/dialog.js';
import { record } from '../model/history.js';

/** @import {Draft} from '../model/types.js' */
/** @import {Editor} from './editor.js' */

/** @param {string} key @returns {{base: Draft, draft: Draft} | undefined} */
function kept(key) {
  try {
    const found = JSON.parse(sessionStorage.getItem(key) ?? '');
    return [found.base, found.draft].every((it) => it.spec.components && it.spec.links && it.marks) ? found : undefined;
  } catch {
    return undefined;
  }
}

/** @param {Editor} editor @param {string} key @returns {() => boolean} Whether leaving the page would lose edits. */
export function keepDraft(editor, key) {
  const found = kept(key);
  if (found) {
    editor.base = found.base;
    editor.history = record({ ...editor.history, present: found.base }, found.draft);
    toast('Your edits are back. They are not deployed.', 'info');
  }
  let isKept = true;
  /** @type {unknown[]} */
  let seen = [];
  editor.show(() => {
    const { base, draft } = editor;
    if (seen[0] === base && seen[1] === draft) return;
    seen = [base, draft];
    try {
      if (editor.isChanged) sessionStorage.setItem(key, JSON.stringify({ base, draft }));
      else sessionStorage.removeItem(key);
      isKept = true;
    } catch {
      isKept = false;
    }
  });
  addEventListener('beforeunload', (event) => editor.isChanged && event.preventDefault(), { signal: editor.signal });
  return () => editor.isChanged && !isKept;
}
