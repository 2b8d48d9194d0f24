// Keeps what the palette offers up to date: the catalogue, and the namespace's Applications.

import { poll, Refusal, reasonOf } from '../../lib/api.js';
import { sentence } from '../../lib/format.js';
import { readApplications, readCatalogue } from '../hub.js';
import { isLabel } from '../model/graph.js';

/** @import {Editor} from './editor.js' */

const EVERY_MS = 15_000;

export class Shelves {
  /** @type {string[]} */
  applications = [];
  catalogueProblem = '';
  applicationsProblem = '';
  /** A namespace can have more Applications than one answer, so the hub searches too. */
  search = '';

  /** @param {Editor} editor */
  constructor(editor) {
    this.editor = editor;
    const { signal } = editor;
    this.refresh = poll(signal, () => this.#readCatalogue(), EVERY_MS).now;
    const applications = poll(signal, () => this.#readApplications(), EVERY_MS);
    let asked = this.#question;
    editor.show(() => {
      if (asked === this.#question) return;
      asked = this.#question;
      applications.now();
    });
  }

  get #question() {
    return `${this.editor.draft.namespace} ${this.search}`;
  }

  /** A missing right is said in the palette. @param {() => Promise<unknown>} read */
  async #attempt(read) {
    try {
      await read();
      return '';
    } catch (error) {
      if (error instanceof Refusal && error.status === 403) return sentence(reasonOf(error));
      throw error;
    }
  }

  async #readCatalogue() {
    const { editor } = this;
    this.catalogueProblem = await this.#attempt(async () => {
      editor.catalogue = await readCatalogue(editor.signal);
    });
    editor.draw();
  }

  async #readApplications() {
    const { draft, signal } = this.editor;
    this.applicationsProblem = await this.#attempt(async () => {
      this.applications = isLabel(draft.namespace) ? await readApplications(draft.namespace, this.search, signal) : [];
    });
    if (this.applicationsProblem) this.applications = [];
    this.editor.draw();
  }
}
