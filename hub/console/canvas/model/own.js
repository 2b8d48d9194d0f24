// The schemas that no cluster gives.

/** @import {Schema} from './types.js' */

const TEXT = { type: 'string' };
const TEXTS = { type: 'object', additionalProperties: TEXT };

/** A CRD says nothing of it. @type {Schema} */
const METADATA = {
  type: 'object',
  properties: {
    name: { ...TEXT, description: "The default is the component's name." },
    labels: TEXTS,
    annotations: TEXTS,
  },
};

/** @type {Schema} */
export const ON_STOP = {
  description: 'What is done to it while something that it depends on is down. It is undone exactly afterwards.',
  properties: {
    scale: { type: 'integer', minimum: 0, description: 'The replicas that it is scaled to.' },
    suspend: { type: 'boolean', description: 'Suspends its CronJobs and Jobs.' },
    patch: { type: 'object', description: 'A merge patch of its spec, labels or annotations.' },
    configMap: {
      description: 'A value to set in a ConfigMap.',
      required: ['name', 'key', 'value'],
      properties: { name: TEXT, key: TEXT, value: TEXT },
    },
  },
};

/** A kind's `spec`, if that has fields, and what else a user sets. @param {Schema} schema */
export function formSchema({ properties = {} }) {
  const spec = properties.spec?.properties ? properties.spec : undefined;
  const skipped = ['apiVersion', 'kind', 'metadata', 'status', spec && 'spec'];
  const rest = Object.entries(properties).filter(([name]) => !skipped.includes(name));
  return { spec, rest: [...rest, /** @type {const} */ (['metadata', METADATA])] };
}
