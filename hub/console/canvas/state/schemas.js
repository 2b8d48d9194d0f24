// The kinds' schemas, each fetched when a form first needs it.

import { reasonOf } from '../../lib/api.js';
import { describeKind } from '../hub.js';
import { textIn } from '../model/json.js';

/** @import {Fields, KindDescription} from '../model/types.js' */
/** @import {Editor} from './editor.js' */

/** @typedef {{described?: KindDescription, error?: string}} Lookup Empty while the hub is asked. */

/** @param {Editor} editor @returns {(manifest: Fields) => Lookup} */
export function schemasFor(editor) {
  /** @type {Map<string, Lookup & {epoch: number}>} */
  const known = new Map();
  return (manifest) => {
    const [apiVersion, kind] = [textIn(manifest.apiVersion), textIn(manifest.kind)];
    if (!apiVersion || !kind) return { error: 'its kind is not known' };
    const [key, { epoch }] = [`${apiVersion} ${kind}`, editor];
    const found = known.get(key);
    if (found && !(found.error && found.epoch !== epoch)) return found;
    known.set(key, { epoch });
    describeKind(apiVersion, kind, editor.signal)
      .then(
        (described) => known.set(key, { epoch, described }),
        (error) => known.set(key, { epoch, error: reasonOf(error) }),
      )
      .then(() => editor.draw());
    return {};
  };
}
