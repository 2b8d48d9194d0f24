// From an OpenAPI schema to a form, one level at a time, and from what is typed to a value.

import { fieldsIn, inexactIn, isFields, itemsIn, keysOf, textIn, valueAt, withValue } from './json.js';
import { matches } from './shelf.js';

/** @import {Path, Schema} from "./types.js" */

/** @typedef {"choice" | "text" | "integer" | "number" | "intOrText" | "object" | "map" | "list" | "raw"} Shape */
/** @typedef {{name: string, schema: Schema, isRequired: boolean, isSet: boolean, isUnknown: boolean}} Field */
/** @typedef {{value: unknown, problem?: undefined} | {problem: string}} Reading */

const MOST_FOUND = 12;
const TOO_LARGE = 'A number this large does not stay exact in a browser.';

/** A value that does not fit its schema is raw, so that nothing is hidden or lost. @param {Schema} schema @param {unknown} value @returns {Shape} */
export function shapeOf(schema, value) {
  const fitting = (/** @type {Shape} */ shape, /** @type {boolean} */ fits) =>
    fits || value === undefined ? shape : 'raw';
  const [isText, isNumber] = [typeof value === 'string', typeof value === 'number'];
  const choices = choicesOf(schema);
  if (choices.length > 0) return fitting('choice', choices.includes(value));
  const types = (schema.anyOf ?? schema.oneOf ?? []).map((it) => it.type);
  const isEither = schema['x-kubernetes-int-or-string'] === true || schema.format === 'int-or-string';
  if (isEither || (!schema.type && types.includes('string'))) return fitting('intOrText', isText || isNumber);
  if (schema.type === 'string') return fitting('text', isText);
  if (schema.type === 'integer' || schema.type === 'number') return fitting(schema.type, isNumber);
  if (schema.type === 'array' && schema.items) return fitting('list', Array.isArray(value));
  if (schema.properties) return fitting('object', isFields(value));
  return isFields(schema.additionalProperties) ? fitting('map', isFields(value)) : 'raw';
}

/** @param {Schema} schema @returns {unknown[]} */
export const choicesOf = (schema) => schema.enum ?? (schema.type === 'boolean' ? [true, false] : []);

/** @param {Shape} shape */
export const isGroup = (shape) => shape === 'object' || shape === 'map' || shape === 'list';

/** The schema of a map's values or a list's items. @param {Schema} schema @returns {Schema} */
export const innerOf = ({ items, additionalProperties }) =>
  items ?? (typeof additionalProperties === 'object' ? additionalProperties : {});

/** Required fields, then those that are set, then the rest. Within each, `name` and plain values come first. @param {Schema} schema @param {unknown} value @returns {Field[]} */
export function fieldsOf(schema, value) {
  const known = schema.properties ?? {};
  const fields = keysOf(known, fieldsIn(value)).map((name) => ({
    name,
    schema: /** @type {Schema} */ (valueAt(known, [name]) ?? {}),
    isRequired: schema.required?.includes(name) ?? false,
    isSet: valueAt(value, [name]) !== undefined,
    isUnknown: !Object.hasOwn(known, name),
  }));
  const need = (/** @type {Field} */ it) => [it.isRequired, it.isSet, true].indexOf(true);
  const bulk = (/** @type {Field} */ it) => (it.name === 'name' ? -1 : Number(isGroup(shapeOf(it.schema, undefined))));
  return fields.sort((a, b) => need(a) - need(b) || bulk(a) - bulk(b));
}

/**
 * The fields whose path has every word of the search and whose name has the last. Exact names come first,
 * then the shallowest. A list is entered by its first item.
 * @param {Schema} schema @param {string} search @returns {{path: Path, schema: Schema}[]}
 */
export function findFields(schema, search) {
  const words = search.split(/[\s.]+/).filter(Boolean);
  const found = [];
  /** @type {{path: Path, schema: Schema}[]} */
  const queue = [{ path: [], schema }];
  for (const holder of queue) {
    const { items } = holder.schema;
    for (const [name, inner] of Object.entries((items ?? holder.schema).properties ?? {})) {
      const field = { path: [...holder.path, ...(items ? [0] : []), name], schema: inner };
      queue.push(field);
      if (matches(name, words.at(-1) ?? '') && matches(field.path.join(' '), words.join(' '))) found.push(field);
    }
  }
  const isExact = (/** @type {{path: Path}} */ it) =>
    Number(String(it.path.at(-1)).toLowerCase() === words.at(-1)?.toLowerCase());
  return found.sort((a, b) => isExact(b) - isExact(a)).slice(0, MOST_FOUND);
}

/** @param {Path} path */
export const dotted = (path) =>
  path
    .map((step) => (typeof step === 'number' ? `[${step}]` : `.${step}`))
    .join('')
    .replace(/^\./, '');

/** What a field or an item holds when it has just been added. @param {Schema} schema @returns {unknown} */
export function blankOf(schema) {
  if (schema.default !== undefined) return schema.default;
  const shape = shapeOf(schema, undefined);
  if (shape === 'choice') return choicesOf(schema)[0];
  if (shape === 'integer' || shape === 'number') return schema.minimum ?? 0;
  if (shape === 'text' || shape === 'intOrText') return '';
  return shape === 'list' ? [] : {};
}

/** A few words for a group that is closed. @param {unknown} value @returns {string} */
export function summaryOf(value) {
  if (isFields(value)) return textIn(value.name) || Object.keys(value).join(', ');
  return itemsIn(value)
    .map((it) => textIn(it) || summaryOf(fieldsIn(it)))
    .join(', ');
}

/** @param {string} description */
export const firstSentence = (description) => /^.*?[.!?](?=\s+[A-Z]|\s*$)/s.exec(description)?.[0] ?? description;

/** @param {Shape} shape @param {unknown} value */
export const written = (shape, value) =>
  shape === 'raw' && value !== undefined ? JSON.stringify(value, null, 2) : textIn(value);

/** No text is no value. @param {Schema} schema @param {Shape} shape @param {string} text @returns {Reading} */
export function read(schema, shape, text) {
  const bare = text.trim();
  if ((shape === 'text' ? text : bare) === '') return { value: undefined };
  if (shape === 'raw') return readJson(schema, text);
  if (shape === 'text') return readText(schema, text);
  const isWhole = /^-?\d+$/.test(bare);
  if (shape === 'intOrText' && !isWhole) return readText(schema, bare);
  const number = Number(bare);
  if (shape === 'number' ? !/^-?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(bare) : !isWhole) {
    return { problem: shape === 'number' ? 'Write a number, such as 1.5.' : 'Write a whole number.' };
  }
  if (Math.abs(number) > Number.MAX_SAFE_INTEGER) return { problem: TOO_LARGE };
  const { minimum = -Infinity, maximum = Infinity, exclusiveMinimum, exclusiveMaximum } = schema;
  if (exclusiveMinimum ? number <= minimum : number < minimum)
    return { problem: `It must be ${exclusiveMinimum ? 'above' : 'at least'} ${minimum}.` };
  if (exclusiveMaximum ? number >= maximum : number > maximum)
    return { problem: `It must be ${exclusiveMaximum ? 'below' : 'at most'} ${maximum}.` };
  return { value: number };
}

/** The hub checks patterns: a cluster's owner wrote them, and one could keep a browser busy for ever. @param {Schema} schema @param {string} text @returns {Reading} */
function readText({ minLength = 0, maxLength = Infinity, format }, text) {
  const length = Array.from(text).length;
  if (length < minLength) return { problem: `It needs at least ${minLength} characters.` };
  if (length > maxLength) return { problem: `It may have up to ${maxLength} characters.` };
  if (format === 'quantity' && !/^[-+]?(\d+\.?\d*|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?\d+)?$/.test(text)) {
    return { problem: 'Write an amount, such as 250m, 2 or 4Mi.' };
  }
  return { value: text };
}

/** @param {Schema} schema @param {string} text @returns {Reading} */
function readJson(schema, text) {
  try {
    const value = /** @type {unknown} */ (JSON.parse(text));
    if (inexactIn(value)) return { problem: TOO_LARGE };
    if (schema.type === 'array' && !Array.isArray(value)) return { problem: 'Write a list, in square brackets.' };
    return schema.type === 'object' && !isFields(value) ? { problem: 'Write an object, in braces.' } : { value };
  } catch (error) {
    return { problem: `This is not JSON: ${error instanceof Error ? error.message : ''}` };
  }
}

/** Unsetting a field takes along the objects that it leaves empty, but no item of a list and no `spec`. @param {unknown} root @param {Path} path @param {unknown} value @returns {unknown} */
export function withField(root, path, value) {
  const [changed, above] = [withValue(root, path, value), path.slice(0, -1)];
  const holder = valueAt(changed, above);
  const isEmpty = isFields(holder) && Object.keys(holder).length === 0;
  const stays = value !== undefined || !isEmpty || typeof above.at(-1) !== 'string' || above.at(-1) === 'spec';
  return stays ? changed : withField(changed, above, undefined);
}
