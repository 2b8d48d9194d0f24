import { deepEqual, equal, match, ok } from 'node:assert/strict';
import { test } from 'node:test';
import { changes, combine } from '../model/changes.js';
import { blankDraft, draftOf, draftProblem, rebased, systemOf } from '../model/draft.js';
import { add, isLabel, linkKey, manifestOf, named, rename, setManifest } from '../model/graph.js';
import { begin, record, redo, undo } from '../model/history.js';
import { patchBetween, patched, same, valueAt, withValue } from '../model/json.js';
import { COMPONENT_LABEL, firstManifest } from '../model/workload.js';
import { frozen, property, RECIPES } from './random.mjs';

function isSound({ components, links }) {
  const names = components.map((it) => it.name);
  ok(names.every(isLabel), `${names}`);
  equal(new Set(names).size, names.length);
  equal(new Set(links.map(linkKey)).size, links.length);
  ok(links.every(({ from, to }) => names.includes(from) && names.includes(to)));
}

property('no edits leave a bad name, a repeated link or a link to nothing', (random) => isSound(random.edited()));

test('a file with twins or a link to nothing is refused by name', () => {
  const problem = (components, links) => draftProblem({ ...blankDraft('n'), spec: { components, links } });
  const web = { name: 'web', application: 'web' };
  equal(problem([web], [{ from: 'web', to: 'web', port: 80 }]), undefined);
  match(problem([web, { ...web }], []), /called web/);
  match(problem([web], [{ from: 'web', to: 'db', port: 80 }]), /names db/);
});

property("a workload's pods have the labels that it selects, and no other component's", (random) => {
  for (const { name, manifest } of random.edited().components.filter((it) => it.manifest?.kind === 'Deployment')) {
    deepEqual(manifest.spec.selector.matchLabels, { [COMPONENT_LABEL]: name });
    deepEqual(manifest.spec.template.metadata.labels, { [COMPONENT_LABEL]: name });
  }
});

property('edits keep what the canvas does not understand', (random) => {
  const [future, extras] = [random.fields(), [random.fields()]];
  const manifest = { ...firstManifest('apps/v1', 'Deployment'), future };
  const spec = { components: [{ name: 'kept', manifest, extras, future }], links: [], future };
  const metadata = { name: 's', namespace: 'n', labels: { team: random.text() }, annotations: { note: random.text() } };
  const draft = draftOf(frozen({ metadata, spec }));

  const system = systemOf({ ...draft, spec: random.edited(draft.spec, 8) });

  deepEqual([system.metadata, system.spec.future], [metadata, future]);
  for (const it of system.spec.components.filter((it) => it.future || it.extras || it.name === 'kept')) {
    deepEqual([it.future, it.extras, it.manifest.future], [future, extras, future]);
  }
});

property('a merge patch between two objects makes the second of the first', (random) => {
  const [base, wanted] = [frozen(random.fields()), frozen(random.fields())];
  deepEqual(patched(base, patchBetween(base, wanted)), wanted);
  deepEqual(patchBetween(base, structuredClone(base)), {});
});

property("a recipe's component keeps only what differs, and shows the whole", (random) => {
  const spec = add({ components: [], links: [] }, { name: 'db', recipe: 'pg' }, RECIPES);
  const own = random.fields();
  const wanted = withValue(RECIPES[0].manifest, ['spec', 'own'], own);
  const [component] = setManifest(spec, 0, wanted, RECIPES).components;
  deepEqual([component.manifest, manifestOf(component, RECIPES)], [{ spec: { own } }, wanted]);
});

property('any text is a key, and none reaches a prototype', (random) => {
  const path = [random.pick(['__proto__', 'constructor', random.text()]), random.pick(['prototype', 'polluted'])];
  const value = random.value();
  equal(valueAt({}, path), undefined);
  deepEqual(valueAt(JSON.parse(JSON.stringify(withValue({}, path, value))), path), value);
  equal({}.polluted, undefined);
});

property('undoing every edit gives the first spec, and redoing them the last', (random) => {
  const specs = [random.edited(undefined, 3)];
  for (let count = 0; count < 8; count += 1) specs.push(random.edited(specs.at(-1), 1));
  let history = specs.slice(1).reduce((all, spec) => record(all, spec), begin(specs[0]));
  for (const [step, order] of [
    [undo, specs.toReversed()],
    [redo, specs],
  ]) {
    for (const spec of order) {
      equal(history.present, spec);
      history = step(history);
    }
  }
});

property("two people's edits combine into a sound spec, and one that is lost is named", (random) => {
  const base = random.edited();
  const [mine, theirs] = [random.edited(base, 3), random.edited(base, 3)];
  const { spec, clashes } = combine(base, mine, theirs);
  isSound(spec);
  const sideOf = (key, it) =>
    withValue(named(it, key), ['position'], undefined) ?? it.links.find((link) => linkKey(link) === key);
  const touched = (side) => Object.values(changes(base, side)).flat();
  for (const [side, other] of [
    [mine, theirs],
    [theirs, mine],
  ]) {
    for (const key of touched(side).filter((it) => !touched(other).includes(it))) {
      ok(same(sideOf(key, spec), sideOf(key, side)) || clashes.includes(key), key);
    }
  }
  deepEqual(combine(base, base, theirs), { spec: theirs, clashes: [] });
});

test('where two people set one value, mine is kept and the clash is named', () => {
  const draft = (size, labels) =>
    draftOf({ metadata: { labels }, spec: { components: [{ name: 'db', manifest: { size } }] } });
  const combined = rebased(draft(1), draft(2, { mine: 'a' }), draft(3, { theirs: 'b' }));
  deepEqual(combined, { draft: draft(2, { mine: 'a', theirs: 'b' }), clashes: ['db.manifest.size'] });
});

test('links that differ only in their Service both outlast a combination', () => {
  const links = ['old', 'new'].map((service) => ({ from: 'a', to: 'b', port: 80, service }));
  const base = { components: [{ name: 'a' }, { name: 'b' }], links };
  deepEqual(combine(base, base, base).spec.links, links);
});

test("links follow their callee's name and port", () => {
  const two = ['web', 'api'].map((name) => ({ name, manifest: firstManifest('apps/v1', 'Deployment') }));
  const spec = { components: two, links: [{ from: 'web', to: 'api', port: 80 }] };
  const ports = ['spec', 'template', 'spec', 'containers', 0, 'ports'];
  const changed = setManifest(spec, 1, withValue(two[1].manifest, ports, [{ containerPort: 9000 }]), []);
  deepEqual(rename(changed, 1, 'core', []).links, [{ from: 'web', to: 'core', port: 9000 }]);
});

test('a number that reading has rounded is never written back', () => {
  const spec = JSON.parse('{"components": [{"name": "a", "manifest": {"id": 9007199254740993}}], "links": []}');
  match(draftProblem({ ...blankDraft('shop'), spec }), /spec\.components\.0\.manifest\.id/);
});
