import { deepEqual, equal, ok } from 'node:assert/strict';
import { test } from 'node:test';
import { dotted, fieldsOf, findFields, isGroup, read, shapeOf, withField, written } from '../model/schema.js';
import { lineOf, wordsOf } from '../model/workload.js';
import { property } from './random.mjs';

const TEXT = { type: 'string' };
const EITHER = { 'x-kubernetes-int-or-string': true };
const SCHEMAS = [
  {},
  TEXT,
  EITHER,
  { type: 'integer' },
  { type: 'number' },
  { type: 'array', items: TEXT },
  { properties: { a: TEXT, b: TEXT }, required: ['b'] },
  { additionalProperties: TEXT },
];

property('any value under any schema shows in a field that reads back as it', (random) => {
  for (const schema of SCHEMAS.filter((it) => it !== EITHER)) {
    const value = random.value();
    const shape = shapeOf(schema, value);
    if (!isGroup(shape) && value !== '') deepEqual(read({}, shape, written(shape, value)), { value });
  }
});

property('a form lists every field of a value, known or not, with the required ones first', (random) => {
  const value = random.fields();
  const names = fieldsOf(SCHEMAS[6], value).map((it) => it.name);
  deepEqual(names.toSorted(), [...new Set(['a', 'b', ...Object.keys(value)])].sort());
  equal(names[0], 'b');
});

property('a command reads back as its words', (random) => {
  const words = random.several(5, () => random.text());
  deepEqual(wordsOf(lineOf(words)), words);
});

test('what is typed becomes the right value, or a problem', () => {
  const port = { type: 'integer', minimum: 1, maximum: 65535 };
  const cases = [
    [port, ' 80 ', 80],
    [TEXT, '80', '80'],
    [EITHER, '80', 80],
    [EITHER, '50%', '50%'],
    [port, '', undefined],
  ];
  for (const [schema, text, value] of cases) deepEqual(read(schema, shapeOf(schema), text), { value });
  const bad = [
    ...['0', '70000', '8o', '1.5', '0x10'].map((text) => [port, text]),
    [{ type: 'integer' }, '9007199254740993'],
    [{ type: 'number' }, '1,5'],
    [{ ...TEXT, format: 'quantity' }, '2 MB'],
    ...['{', '[]', '{"id": 9007199254740993}'].map((text) => [{ type: 'object' }, text]),
  ];
  for (const [schema, text] of bad) ok(read(schema, shapeOf(schema), text).problem, text);
  equal(wordsOf('echo "open'), undefined);
});

test('unsetting a field takes its empty holders along, but no item and no spec', () => {
  deepEqual(withField({ spec: { a: { b: { c: 1 } } } }, ['spec', 'a', 'b', 'c'], undefined), { spec: {} });
  deepEqual(withField({ env: [{ name: 'A' }] }, ['env', 0, 'name'], undefined), { env: [{}] });
});

test('a search finds fields at any depth, exact names first', () => {
  const storage = { properties: { resizeInUse: TEXT, size: TEXT, class: TEXT } };
  const schema = { properties: { storage, spaces: { type: 'array', items: { properties: { storage } } } } };
  deepEqual(
    findFields(schema, 'Storage.SIZE').map((it) => dotted(it.path)),
    ['storage.size', 'spaces[0].storage.size', 'storage.resizeInUse', 'spaces[0].storage.resizeInUse'],
  );
});
