// Seeded values for the model's property tests.

import { test } from 'node:test';
import { add, connect, positioned, remove, rename, setManifest } from '../model/graph.js';
import { withValue } from '../model/json.js';
import { firstManifest } from '../model/workload.js';

const SEEDS = 200;
const KEYS = ['a', 'b', 'name', 'spec', '__proto__', 'constructor', 'x.y', '', '<b>'];

export const RECIPES = [
  { name: 'pg', port: 5432, clusters: [], manifest: { apiVersion: 'x.io/v1', kind: 'Pg', spec: { size: 1 } } },
];

class Random {
  constructor(seed) {
    this.state = Math.imul(seed, 2654435761) | 1;
  }

  below(limit) {
    for (const shift of [13, -17, 5]) this.state ^= shift > 0 ? this.state << shift : this.state >>> -shift;
    return (this.state >>> 0) % limit;
  }

  pick(all) {
    return all[this.below(all.length)];
  }

  several(most, make) {
    return Array.from({ length: this.below(most + 1) }, make);
  }

  text() {
    return this.several(6, () => this.pick([...'aZ9 -\'"\\$\n<é😀'])).join('');
  }

  point() {
    return { x: this.below(2000) - 1000, y: this.below(2000) - 1000 };
  }

  fields(depth = 3) {
    return Object.fromEntries(this.several(4, () => [this.pick(KEYS), this.value(depth - 1)]));
  }

  /** No null: a merge patch cannot set one. */
  value(depth = 3) {
    const plain = [() => this.text(), () => this.below(9) - 3, () => this.below(2) === 0];
    const nested = [() => this.fields(depth), () => this.several(3, () => this.value(depth - 1))];
    return this.pick(depth > 0 ? [...plain, ...nested] : plain)();
  }

  component() {
    const name = this.pick(['web', 'constructor', this.text(), 'x'.repeat(70)]);
    const workload = { name, manifest: firstManifest('apps/v1', 'Deployment') };
    return this.pick([workload, { name, recipe: 'pg' }, { name, application: 'old' }]);
  }

  /** One of the edits that a user can make. */
  edit(spec) {
    if (spec.components.length < 2) return add(spec, this.component(), RECIPES);
    const at = this.below(spec.components.length);
    const [one, other] = [spec.components[at], this.pick(spec.components)];
    const link = () => (one === other ? spec : connect(spec, one.name, other.name, RECIPES));
    return this.pick([
      link,
      link,
      link,
      () => add(spec, this.component(), RECIPES),
      () => add(spec, this.component(), RECIPES),
      () => remove(spec, { of: 'components', at }),
      () => remove(spec, { of: 'links', at: this.below(spec.links.length + 1) }),
      () => rename(spec, at, this.pick([this.text(), other.name, `n${this.below(9)}`]), RECIPES),
      () => positioned(spec, new Map([[one.name, this.point()]])),
      () =>
        one.manifest ? setManifest(spec, at, withValue(one.manifest, ['spec', 'x'], this.value()), RECIPES) : spec,
    ])();
  }

  edited(spec = { components: [], links: [] }, edits = 25) {
    return edits === 0 ? spec : this.edited(frozen(this.edit(spec)), edits - 1);
  }
}

/** An edit in place then throws. */
export function frozen(value) {
  if (typeof value === 'object' && value !== null) Object.values(Object.freeze(value)).forEach(frozen);
  return value;
}

export function property(name, check) {
  test(name, () => {
    for (let seed = 1; seed <= SEEDS; seed += 1) {
      try {
        check(new Random(seed));
      } catch (cause) {
        throw new Error(`with the seed ${seed}: ${cause.message}`, { cause });
      }
    }
  });
}
