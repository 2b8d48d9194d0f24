// Deploying and deleting, each after the user has seen what it does.

import { reasonOf } from '../../lib/api.js';
import { h, morph } from '../../lib/dom.js';
import { go, href } from '../../lib/router.js';
import { confirm, openDialog, toast } from '../../ui/dialog.js';
import { button, details, notice } from '../../ui/parts.js';
import { deleteSystem, previewOf, writeSystem } from '../hub.js';
import { changes } from '../model/changes.js';
import { draftOf } from '../model/draft.js';
import { begin } from '../model/history.js';
import { leftRunning } from '../model/looks.js';
import { faultList, quoteView } from '../panels/outlook.js';

/** @import {Editor} from '../state/editor.js' */

/** @param {Editor} editor */
function review({ base, draft, clashes, stored }) {
  const { added, changed, removed } = changes(base.spec, draft.spec);
  const left = leftRunning(base.spec, draft.spec);
  const tags = (/** @type {string[]} */ names) =>
    names.length > 0 &&
    h(
      'div',
      { class: 'row' },
      names.map((name) => h('span', { class: 'tag' }, name)),
    );
  const isMere = added.length + changed.length + removed.length === 0;
  return [
    details([
      ['Namespace', draft.namespace],
      ['Adds', tags(added)],
      ['Changes', isMere ? 'Only the drawing, labels or annotations' : tags(changed)],
      ['Takes out', tags(removed)],
    ]),
    left.length > 0 && notice('warn', `The Applications of ${left.join(', ')} keep running, outside the System.`),
    stored && clashes.length > 0 && notice('warn', `This overrules somebody else's change of ${clashes.join(', ')}.`),
    draft.others.length > 0 &&
      notice('info', `Not deployed from its file: ${draft.others.map((it) => it.object).join(', ')}.`),
  ];
}

/** @param {Editor} editor */
export async function deploy(editor) {
  const { draft, stored } = editor;
  const content = h('div', { class: 'stack' }, h('p', { class: 'muted' }, 'Checking it with the hub…'));
  const dialog = openDialog(`Deploy ${draft.name}`, content);
  const close = () => dialog.close();
  if (editor.isAsking || editor.outlook?.error) {
    const answer = await previewOf(draft, editor.signal).then(
      (preview) => ({ preview }),
      (error) => ({ error: reasonOf(error) }),
    );
    editor.outlook = { of: draft, ...answer };
    editor.draw();
  }
  if (editor.faults.length > 0) {
    return morph(content, h('p', null, 'Mend these first.'), faultList(editor, close));
  }
  const seen = [review(editor), quoteView(editor)];
  const told = h('div', { class: 'stack' });
  let isSending = false;
  async function send() {
    if (isSending) return;
    isSending = true;
    try {
      const written = await writeSystem(draft, stored?.metadata.generation);
      [editor.base, editor.stored, editor.clashes] = [draftOf(written), written, []];
      editor.travel(() => begin(draftOf(written, draft.others)));
      close();
      toast(`${draft.name} is being deployed`);
      if (!stored) go(href('systems', draft.namespace, draft.name));
    } catch (error) {
      morph(told, notice('bad', reasonOf(error)));
    }
    isSending = false;
  }
  const proceed = button('Deploy', send, undefined, 'primary');
  content.replaceChildren(
    h('div', { class: 'stack' }, seen),
    told,
    h('div', { class: 'buttons' }, button('Cancel', close), proceed),
  );
  proceed.focus();
}

/** @param {Editor} editor */
export async function discard(editor) {
  if (!(await confirm('Discard your edits?', 'Undo brings them back until you leave this page.', 'Discard'))) return;
  editor.clashes = [];
  editor.change(editor.base);
  editor.travel((history) => history);
}

/** @param {Editor} editor */
export async function takeDown(editor) {
  const { base } = editor;
  const outcome = 'Its Services go and its stop actions are undone. Every Application keeps running.';
  if (!(await confirm(`Delete ${base.name}?`, outcome, 'Delete'))) return;
  try {
    await deleteSystem(base);
    editor.change(base);
    toast(`${base.name} is being deleted`);
    go(href('systems'));
  } catch (error) {
    openDialog(`${base.name} was not deleted`, notice('bad', reasonOf(error)));
  }
}
