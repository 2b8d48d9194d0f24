// The canvas: draws a new System, or shows and edits a deployed one.

import { poll, Refusal } from '../lib/api.js';
import { h, useStyles } from '../lib/dom.js';
import { href } from '../lib/router.js';
import { toast } from '../ui/dialog.js';
import { button, empty } from '../ui/parts.js';
import { openFile } from './actions/files.js';
import { readClassifications, readNamespaces, readSystem } from './hub.js';
import { inspector } from './inspector/inspector.js';
import { blankDraft, draftOf } from './model/draft.js';
import { drawer } from './panels/drawer.js';
import { palette } from './panels/palette.js';
import { toolbar } from './panels/toolbar.js';
import { takeKeys } from './stage/keys.js';
import { takePointer } from './stage/pointer.js';
import { Stage } from './stage/stage.js';
import { Editor } from './state/editor.js';
import { keepDraft } from './state/keeping.js';
import { keepPreview } from './state/previews.js';
import { Shelves } from './state/shelves.js';

/** @import {Context} from '../lib/router.js' */

const STYLES = ['frame', 'stage', 'panels', 'form'];
const WATCH_MS = 1000;

/** @param {unknown} error */
function unlessAbsent(error) {
  if (!(error instanceof Refusal && error.status === 404)) throw error;
  return undefined;
}

/** Follows a deployed System. If somebody deletes it, what is drawn stays, as a draft. @param {Editor} editor */
function watch(editor) {
  const { name, namespace } = editor.base;
  async function look() {
    if (!editor.stored) return;
    const stored = await readSystem({ name, namespace }, editor.signal)
      .catch(unlessAbsent)
      .catch((error) => {
        editor.isStale = true;
        editor.draw();
        throw error;
      });
    editor.isStale = false;
    if (stored) return editor.follow(stored);
    [editor.stored, editor.base] = [undefined, blankDraft(namespace)];
    toast(`${name} has been deleted. Its drawing is a draft now.`, 'warn');
    editor.draw();
  }
  poll(editor.signal, look, WATCH_MS);
}

/** @param {() => void} choose */
function welcome(choose) {
  return empty(
    'system',
    'Draw a System',
    h(
      'ol',
      null,
      h('li', null, 'Drag workloads and operators here from the catalogue.'),
      h('li', null, 'Draw an arrow from each caller to what it calls.'),
      h('li', null, 'Check the manifest and the quote, and deploy.'),
    ),
    button('Open a YAML file', choose, 'upload'),
  );
}

/** @param {Editor} editor @param {Context} page */
function mount(editor, { root, session }) {
  const open = (/** @type {File | undefined} */ file) => openFile(editor, file, () => stage.fit());
  function onchange() {
    open(picker.files?.[0]).then(() => Object.assign(picker, { value: '' }));
  }
  const picker = h('input', { type: 'file', accept: '.yaml,.yml,.json', hidden: true, onchange });
  const choose = () => picker.click();
  const [stage, shelves] = [new Stage(editor, () => welcome(choose)), new Shelves(editor)];
  takePointer(stage);
  takeKeys(stage);
  const shelf = palette(stage, shelves);
  shelf.hidden = editor.stored !== undefined;
  /** @param {DragEvent} event */
  function dropped(event) {
    if (!event.dataTransfer?.types.includes('Files')) return;
    event.preventDefault();
    if (event.type === 'drop') open(event.dataTransfer.files[0]);
  }
  root.append(
    h(
      'div',
      { class: 'cv', ondragover: dropped, ondrop: dropped },
      toolbar(editor, { choose, shelf }),
      shelf,
      h('div', { class: 'cv-middle' }, stage.element, drawer(stage)),
      inspector(shelves, session.may.saveRecipes),
      picker,
    ),
  );
}

/** @param {Context} page */
export default async function canvas(page) {
  const { root, params, query, signal, session } = page;
  const { name, namespace } = params;
  const [stored, namespaces, classifications] = await Promise.all([
    name ? readSystem({ name, namespace }, signal).catch(unlessAbsent) : undefined,
    readNamespaces(signal),
    readClassifications(signal),
    ...STYLES.map((it) => useStyles(new URL(`./styles/${it}.css`, import.meta.url))),
  ]);
  signal.throwIfAborted();
  page.title(name ?? 'Canvas');
  if (name && !stored) {
    const draw = h('a', { class: 'button primary', href: href('canvas') }, 'Draw one');
    return root.append(
      empty('system', 'There is no such System', h('p', null, `${namespace} has none called ${name}.`), draw),
    );
  }
  const first = query.get('namespace') ?? namespaces.find((it) => it === 'default') ?? namespaces[0] ?? 'default';
  const editor = new Editor(stored ? draftOf(stored) : blankDraft(first), signal);
  [editor.namespaces, editor.classifications] = [namespaces, classifications];
  page.holdWhile(keepDraft(editor, JSON.stringify(['canvas', session.user, namespace, name])));
  if (stored) {
    editor.follow(stored);
    watch(editor);
  }
  keepPreview(editor);
  mount(editor, page);
}
