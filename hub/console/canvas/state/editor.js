// What one visit to the canvas knows. Views read it, and change it through its methods, which draw them again.

import { draftOf, draftProblem, rebased } from '../model/draft.js';
import { linkKey, positioned } from '../model/graph.js';
import { begin, record, throughout } from '../model/history.js';
import { same } from '../model/json.js';
import { positions } from '../model/layout.js';
import { allFaults } from '../model/looks.js';

/** @import {History} from '../model/history.js' */
/** @import {Catalogue, Draft, Preview, Selection, Spec, System} from '../model/types.js' */

/** What the forms remember while one thing is selected, by the fields' ids. */
class Forms {
  /** Text that is no value yet. @type {Map<string, {label: string, text: string, problem: string}>} */
  refused = new Map();
  /** The groups that the user has opened or closed. @type {Map<string, boolean>} */
  open = new Map();
  /** The groups that list their unset fields too. @type {Set<string>} */
  whole = new Set();
  /** Fields that show although they are unset. @type {Set<string>} */
  revealed = new Set();
  /** Each group's value when it first showed. It fixes the order of the fields. @type {Map<string, unknown>} */
  first = new Map();
  /** The value of the field with the focus, before the typing. @type {unknown} */
  before;
  search = '';
}

export class Editor {
  /** @type {Selection | undefined} */
  selection;
  /** @type {System | undefined} */
  stored;
  /** The hub's last answer, and the draft that it is about. @type {{of: Draft, preview?: Preview, error?: string} | undefined} */
  outlook;
  /** @type {Catalogue} */
  catalogue = { kinds: [], recipes: [] };
  /** @type {string[]} */
  namespaces = [];
  /** @type {string[]} */
  classifications = [];
  /** Where my edits overrule somebody else's. @type {string[]} */
  clashes = [];
  /** Whether the last look at the deployed System failed. */
  isStale = false;
  forms = new Forms();
  /** Counts the times that the forms began anew. */
  epoch = 0;
  /** @type {(() => void)[]} */
  #views = [];
  #isDue = false;
  /** @type {string | undefined} */
  #focus;

  /** @param {Draft} base What the draft is compared with: the stored System, or a blank one. @param {AbortSignal} signal */
  constructor(base, signal) {
    this.base = base;
    this.signal = signal;
    /** @type {History<Draft>} */
    this.history = begin(base);
  }

  get draft() {
    return this.history.present;
  }

  get spec() {
    return this.draft.spec;
  }

  get recipes() {
    return this.catalogue.recipes;
  }

  get preview() {
    return this.outlook?.preview;
  }

  get status() {
    return this.stored?.status;
  }

  get isChanged() {
    return !same({ ...this.draft, others: [] }, this.base);
  }

  /** Whether the hub has yet to answer about this draft. */
  get isAsking() {
    return !draftProblem(this.draft) && this.outlook?.of !== this.draft;
  }

  /** All that keeps it from being deployed. @returns {{message: string, component?: string, at?: number}[]} */
  get faults() {
    const typed = [...this.forms.refused.values()].map(({ label, problem }) => `${label}: ${problem}`);
    const general = [draftProblem(this.draft), this.outlook?.error, ...typed];
    return [...general.flatMap((message) => (message ? [{ message }] : [])), ...allFaults(this)];
  }

  /** @param {() => void} view */
  show(view) {
    this.#views.push(view);
    this.draw();
  }

  /** @param {string} [focus] The id of the element that then gets the focus. */
  draw(focus) {
    this.#focus = focus ?? this.#focus;
    if (this.#isDue) return;
    this.#isDue = true;
    queueMicrotask(() => {
      const [held, wanted] = [document.activeElement, this.#focus];
      [this.#isDue, this.#focus] = [false, undefined];
      if (this.signal.aborted) return;
      for (const view of this.#views) view();
      const id = wanted ?? (held?.isConnected ? undefined : held?.id);
      if (id) document.getElementById(id)?.focus();
    });
  }

  /** @param {Draft} draft @param {string} [run] Changes of one run are undone together. */
  change(draft, run) {
    if (!same(draft, this.draft)) this.history = record(this.history, draft, run && `${this.epoch} ${run}`);
    this.draw();
  }

  /** Cards stay where they are, also those that had no position. @param {(spec: Spec) => Spec} edit @param {string} [run] */
  edit(edit, run) {
    const pinned = positioned(this.spec, positions(this.spec));
    const spec = edit(pinned);
    this.change(same(spec, pinned) ? this.draft : { ...this.draft, spec }, run);
  }

  /** @param {Selection | undefined} selection @param {string} [focus] */
  select(selection, focus) {
    if (!same(selection, this.selection)) this.#begin(selection);
    this.draw(focus);
  }

  /** @param {(history: History<Draft>) => History<Draft>} step Such as an undo. */
  travel(step) {
    const [before, { selection }] = [this.spec, this];
    this.history = step(this.history);
    const beside = (/** @type {Spec} */ spec) =>
      selection && [
        spec[selection.of].length,
        spec[selection.of].toSpliced(selection.at, 1).map((it) => ('name' in it ? it.name : linkKey(it))),
      ];
    this.#begin(same(beside(before), beside(this.spec)) ? selection : undefined);
    this.draw();
  }

  /** Takes in the System as the hub has it now, and keeps the edits that are not deployed. @param {System} stored */
  follow(stored) {
    const [{ base }, theirs, known] = [this, draftOf(stored), this.stored?.metadata];
    if (known?.uid === stored.metadata.uid && Number(stored.metadata.generation) < Number(known?.generation)) return;
    [this.stored, this.base] = [stored, theirs];
    if (!same(base, theirs)) {
      this.clashes = [...new Set([...this.clashes, ...rebased(base, this.draft, theirs).clashes])];
      this.travel((history) => throughout(history, (mine) => rebased(base, mine, theirs).draft));
    }
    this.draw();
  }

  /** @param {Selection | undefined} selection */
  #begin(selection) {
    [this.selection, this.forms] = [selection, new Forms()];
    this.epoch += 1;
  }
}
