// Opens and saves a System as YAML. The hub reads and writes it, so it means what it means to the command line.

import { reasonOf } from '../../lib/api.js';
import { download, h, morph } from '../../lib/dom.js';
import { openDialog, toast } from '../../ui/dialog.js';
import { button, notice } from '../../ui/parts.js';
import { previewOf, previewText } from '../hub.js';
import { draftOf, draftProblem } from '../model/draft.js';
import { record } from '../model/history.js';
import { fieldsIn, patched } from '../model/json.js';

/** @import {Draft, Preview} from '../model/types.js' */
/** @import {Editor} from '../state/editor.js' */

const MOST_BYTES = 1 << 20;

/** The text that a draft was read from. Until the first edit it is what is saved, comments and all. @type {WeakMap<Draft, string>} */
const originals = new WeakMap();

/** @param {Draft} draft @param {Preview} preview */
export const fileText = (draft, preview) => [...draft.others, preview].map((it) => it.yaml).join('---\n');

/** Windows PowerShell writes UTF-16. @param {File} file */
async function textOf(file) {
  if (file.size > MOST_BYTES) throw new Error('It is larger than 1 MiB, which no System is.');
  const bytes = new Uint8Array(await file.arrayBuffer());
  const encoding = { 255: 'utf-16le', 254: 'utf-16be' }[bytes[0]] ?? 'utf-8';
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw new Error('It is not text in UTF-8. Save it in that encoding.');
  }
}

/** @param {Editor} editor @param {string} text */
async function take(editor, text) {
  const { draft: now, stored } = editor;
  const { system, namespace, others } = await previewText(now.namespace, text, editor.signal);
  const draft = { ...draftOf(system, others), namespace: namespace || now.namespace };
  const problem = draftProblem(draft);
  if (problem) throw new Error(problem);
  const [its, ours] = [draft, now].map((it) => `${it.namespace}/${it.name}`);
  if (stored && its !== ours) {
    throw new Error(`It holds the System ${its}, and this is ${ours}. Open it in a new canvas.`);
  }
  if (stored) draft.marks = fieldsIn(patched(editor.base.marks, draft.marks));
  originals.set(draft, text);
  editor.travel((history) => record(history, draft));
  editor.select(undefined);
}

/** @param {Editor} editor @param {File | undefined} file @param {() => void} opened */
export async function openFile(editor, file, opened) {
  if (!file) return;
  try {
    await take(editor, await textOf(file));
    opened();
    toast(`Opened ${file.name}`);
  } catch (error) {
    if (editor.signal.aborted) return;
    openDialog(
      `${file.name} cannot be opened`,
      notice('bad', reasonOf(error)),
      h('p', null, 'The canvas is as it was.'),
    );
  }
}

/** @param {Editor} editor */
export async function saveFile(editor) {
  const { draft } = editor;
  try {
    const problem = draftProblem(draft);
    if (problem) throw new Error(problem);
    const text = originals.get(draft) ?? fileText(draft, await previewOf(draft, editor.signal));
    download(`${draft.name}.yaml`, text, 'application/yaml');
  } catch (error) {
    if (!editor.signal.aborted) openDialog('It cannot be saved yet', notice('bad', reasonOf(error)));
  }
}

/** @param {Editor} editor @param {string} text @param {() => void} opened */
export function editText(editor, text, opened) {
  const area = h('textarea', {
    class: 'mono',
    rows: 22,
    wrap: 'off',
    spellcheck: 'false',
    'aria-label': 'YAML',
    value: text,
  });
  const told = h('div', { class: 'stack' });
  async function apply() {
    try {
      await take(editor, area.value);
      dialog.close();
      opened();
    } catch (error) {
      morph(told, notice('bad', reasonOf(error)));
    }
  }
  const buttons = [button('Cancel', () => dialog.close()), button('Draw it', apply, undefined, 'primary')];
  const dialog = openDialog('The System as YAML', area, told, h('div', { class: 'buttons' }, buttons));
  dialog.classList.add('wide');
  area.setSelectionRange(0, 0);
  area.scrollTop = 0;
}
