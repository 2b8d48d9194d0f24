// The few fields that most workloads need, ahead of the whole form.

import { h } from '../../lib/dom.js';
import { field } from '../form/controls.js';
import { entry } from '../form/tree.js';
import { itemsIn, valueAt, withValue } from '../model/json.js';
import { withField } from '../model/schema.js';
import { containerPath, lineOf, wordsOf } from '../model/workload.js';

/** @import {Control} from '../form/controls.js' */
/** @import {Form} from '../form/tree.js' */
/** @import {Fields, Path, Schema} from '../model/types.js' */

const TEXT = { type: 'string' };
const VARIABLES = { type: 'array', items: { required: ['name'], properties: { name: TEXT, value: TEXT } } };
const AMOUNT = { format: 'quantity', 'x-kubernetes-int-or-string': true };

/** @param {string} line */
function readCommand(line) {
  const words = wordsOf(line);
  return words ? { value: words.length > 0 ? words : undefined } : { problem: 'A quote is still open.' };
}

/** @param {Form} form @param {Fields} manifest */
export function essentials({ editor, change }, manifest) {
  const container = containerPath(manifest);
  if (!container) return undefined;
  /** @param {string} label @param {Path} path @param {Schema} schema @param {Partial<Control>} [more] */
  const one = (label, path, schema, more) =>
    field(editor, {
      name: label.toLowerCase(),
      label,
      schema,
      value: valueAt(manifest, path),
      set: (value, run) => change(withField(manifest, path, value), run),
      ...more,
    });
  const [ports, command] = [
    [...container, 'ports'],
    [...container, 'command'],
  ];
  /** A port without a number is no port. @type {Control['set']} */
  function setPort(port, run) {
    const isOnly = itemsIn(valueAt(manifest, ports)).length === 1;
    const path = port === undefined ? (isOnly ? ports : [...ports, 0]) : [...ports, 0, 'containerPort'];
    change(withValue(manifest, path, port), run);
  }
  /** @type {Form} */
  const ofContainer = {
    editor,
    root: valueAt(manifest, container),
    change: (root, run) => change(withValue(manifest, container, root ?? {}), run),
  };
  const requests = [...container, 'resources', 'requests'];
  return [
    one('Image', [...container, 'image'], TEXT, { isRequired: true, placeholder: 'Such as nginx:1.27' }),
    one('Command', command, TEXT, {
      value: lineOf(itemsIn(valueAt(manifest, command)).map(String)),
      placeholder: "The image's own",
      parse: readCommand,
    }),
    h(
      'div',
      { class: 'cv-pair' },
      (manifest.kind === 'Deployment' || manifest.kind === 'StatefulSet') &&
        one('Replicas', ['spec', 'replicas'], { type: 'integer', minimum: 0, default: 1 }),
      manifest.kind === 'CronJob' && one('Schedule', ['spec', 'schedule'], TEXT),
      one('Port', [...ports, 0, 'containerPort'], { type: 'integer', minimum: 1, maximum: 65535 }, { set: setPort }),
      one('CPU', [...requests, 'cpu'], AMOUNT),
      one('Memory', [...requests, 'memory'], AMOUNT),
    ),
    entry(ofContainer, { path: ['env'], label: 'Variables', schema: VARIABLES }),
  ];
}
