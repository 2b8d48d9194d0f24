import { deepEqual, equal, ok } from 'node:assert/strict';
import { test } from 'node:test';
import { arrows, covers, labelPlaces } from '../model/arrows.js';
import { fitted, showsAll, toGraph, zoomed } from '../model/camera.js';
import { arranged, CARD, overlap, positions } from '../model/layout.js';
import { arrowOf, cardOf, stateOf } from '../model/looks.js';
import { property } from './random.mjs';

property('arranged cards keep apart, also in circles', (random) => {
  const spec = random.edited();
  const places = [...arranged(spec).values()];
  equal(places.length, spec.components.length);
  ok(
    places.every((one, at) => Number.isInteger(one.x + one.y) && !places.slice(at + 1).some((it) => overlap(one, it))),
  );
});

property('without circles, every caller is left of what it calls', (random) => {
  const spec = random.edited();
  const links = spec.links.filter(({ from, to }) => from < to);
  const places = arranged({ ...spec, links });
  ok(links.every(({ from, to }) => places.get(from).x < places.get(to).x));
});

property('a card with a position stays there, and arrows end on the edges of their cards', (random) => {
  const spec = random.edited();
  const places = positions(spec);
  for (const it of spec.components.filter((it) => it.position)) deepEqual(places.get(it.name), it.position);
  const isOnEdge = (point, card) => {
    const shares = [(point.x - card.x) / CARD.width, (point.y - card.y) / CARD.height];
    return shares.every((it) => it >= 0 && it <= 1) && shares.some(Number.isInteger);
  };
  for (const [at, curve] of arrows(spec.links, places).entries()) {
    ok(isOnEdge(curve[0], places.get(spec.links[at].from)) && isOnEdge(curve[3], places.get(spec.links[at].to)));
  }
});

property('fitting shows every card, and zooming keeps the point under the pointer', (random) => {
  const [cards, size] = [random.several(9, () => random.point()), { width: 400 + random.below(900), height: 400 }];
  const [camera, pointer] = [fitted(cards, size), random.point()];
  ok(showsAll(camera, cards, size));
  const [before, after] = [camera, zoomed(camera, 0.2 + random.below(30) / 10, pointer)].map((it) =>
    toGraph(it, pointer),
  );
  ok(Math.hypot(before.x - after.x, before.y - after.y) < 1e-6);
});

test('a stop signal shows on the callers, and only on the links that it came along', () => {
  const links = ['web api', 'api db', 'api mail'].map((it) => ({
    from: it.split(' ')[0],
    to: it.split(' ')[1],
    port: 80,
  }));
  const components = [
    { name: 'web', health: 'Healthy', stoppedBy: ['db'] },
    { name: 'api', health: 'Healthy', stoppedBy: ['db'] },
    { name: 'db', health: 'Unhealthy' },
    { name: 'mail', health: 'Healthy' },
  ];
  const status = { components, links: links.map((it) => ({ ...it, bound: true })) };
  const scene = { spec: { components, links }, recipes: [], status };
  deepEqual(
    components.map((it) => cardOf(scene, it).flags[0]?.text),
    ['Stop signal', 'Stop signal', undefined, undefined],
  );
  deepEqual(
    links.map((it) => arrowOf(scene, it).state.text),
    ['Stop signal', 'Stop signal', 'Bound'],
  );
});

test('the status of an older spec is not called ready', () => {
  const conditions = ['Accepted', 'Placed', 'Ready'].map((type) => ({ type, status: 'True' }));
  const state = (generation) =>
    stateOf({ metadata: { generation }, status: { observedGeneration: 1, conditions } }).text;
  deepEqual([state(1), state(2)], ['Ready', 'Deploying']);
});

test('a label keeps off a card that its arrow passes behind', () => {
  const [card, line] = [{ x: 200, y: -40 }, [0, 200, 400, 600].map((x) => ({ x, y: 0 }))];
  const [first, second] = labelPlaces([line, line], [card]);
  ok(!covers(card, first) && !covers(card, second));
  ok(Math.abs(first.x - second.x) > 50);
});
