// Keeps the hub's preview in step with the draft.

import { reasonOf } from '../../lib/api.js';
import { previewOf } from '../hub.js';
import { draftProblem } from '../model/draft.js';

/** @import {Editor} from './editor.js' */

/** Typing and dragging pause for this long before the hub is asked. */
const PAUSE_MS = 300;
/** Prices and clusters change, and an error may pass. */
const AGAIN_MS = 10_000;

/** @param {Editor} editor */
export function keepPreview(editor) {
  let [timer, asking] = [0, new AbortController()];
  /** @type {unknown} */
  let seen;

  async function ask() {
    const [of, signal] = [editor.draft, AbortSignal.any([editor.signal, asking.signal])];
    if (!document.hidden || editor.isAsking) {
      const answer = await previewOf(of, signal).then(
        (preview) => ({ preview }),
        (error) => ({ error: reasonOf(error) }),
      );
      if (signal.aborted) return;
      editor.outlook = { of, ...answer };
      editor.draw();
    }
    if (!signal.aborted) timer = setTimeout(ask, AGAIN_MS);
  }

  editor.show(() => {
    if (editor.draft === seen) return;
    clearTimeout(timer);
    asking.abort();
    [seen, asking] = [editor.draft, new AbortController()];
    if (draftProblem(editor.draft)) editor.outlook = undefined;
    else timer = setTimeout(ask, PAUSE_MS);
  });
}
