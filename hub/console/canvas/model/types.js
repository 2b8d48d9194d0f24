// The hub's JSON, as far as the canvas reads it.

/** @typedef {Record<string, unknown>} Fields */
/** @typedef {readonly (string | number)[]} Path */
/** @typedef {{x: number, y: number}} Point */

/**
 * @typedef {object} Component
 * @property {string} name
 * @property {string} [application]
 * @property {Fields} [manifest]
 * @property {string} [recipe]
 * @property {Fields[]} [extras]
 * @property {string} [classification]
 * @property {Fields} [onStop]
 * @property {string[]} [confirmed]
 * @property {string[]} [rejected]
 * @property {Point} [position]
 */

/**
 * @typedef {object} Link
 * @property {string} from
 * @property {string} to
 * @property {number} port
 * @property {number} [targetPort]
 * @property {string} [service]
 * @property {string | number} [traffic]
 * @property {string | number} [replies]
 */

/** @typedef {{components: Component[], links: Link[]}} Spec */
/** @typedef {{labels?: Record<string, string>, annotations?: Record<string, string>}} Marks */
/** @typedef {{object: string, yaml: string}} OtherObject */
/** `others` came in its file, and are saved with it. @typedef {{name: string, namespace: string, marks: Marks, spec: Spec, others: OtherObject[]}} Draft */
/** @typedef {{of: "components" | "links", at: number}} Selection */

/**
 * @typedef {object} System
 * @property {string} [apiVersion]
 * @property {string} [kind]
 * @property {Marks & {name?: string, namespace?: string, uid?: string, resourceVersion?: string, generation?: number, deletionTimestamp?: string}} metadata
 * @property {{components: Component[], links?: Link[]}} spec
 * @property {Status} [status]
 */

/**
 * @typedef {object} Status
 * @property {number} [observedGeneration]
 * @property {{type: string, status: string, message?: string}[]} [conditions]
 * @property {string[]} [clusters]
 * @property {ComponentStatus[]} [components]
 * @property {LinkStatus[]} [links]
 * @property {Quote} [quote]
 */

/**
 * @typedef {object} ComponentStatus
 * @property {string} name
 * @property {string} application
 * @property {string} health
 * @property {string} [cluster]
 * @property {{cluster?: string}} [planned]
 * @property {string} [detail]
 * @property {string[]} [stoppedBy]
 * @property {string} [recoveringSince]
 * @property {Secondary[]} [secondaries]
 */

/** @typedef {{object: string, cluster?: string, certainty: string, evidence: string}} Secondary */
/** @typedef {{from: string, to: string, port: number, service: string, bound: boolean, parted?: boolean, detail?: string}} LinkStatus */
/** @typedef {{nodes: number, traffic: number, currency: string, unpriced?: string[]}} Quote */

/**
 * @typedef {object} Preview
 * @property {System} system
 * @property {string} yaml
 * @property {string | null} namespace The one that the text names.
 * @property {OtherObject[]} others
 * @property {string} manifests
 * @property {{component: string, message: string}[]} faults
 * @property {Record<string, string>} placement
 * @property {Quote | null} quote
 * @property {string | null} refusal
 */

/** @typedef {{name: string, apiVersion: string, kind: string, builtIn: boolean, clusters: string[], unmanaged: string[]}} Kind */
/** @typedef {{description?: string, manifest: Fields, port?: number, operator?: Fields}} RecipeSpec */
/** @typedef {RecipeSpec & {name: string, clusters: string[]}} Recipe */
/** @typedef {{schema: Schema, differsIn: string[]}} KindDescription */
/** @typedef {{kinds: Kind[], recipes: Recipe[]}} Catalogue */

/**
 * @typedef {{
 *   type?: string, format?: string, title?: string, description?: string, default?: unknown, enum?: unknown[],
 *   properties?: Record<string, Schema>, required?: string[], additionalProperties?: Schema | boolean,
 *   items?: Schema, anyOf?: Schema[], oneOf?: Schema[], pattern?: string, minimum?: number, maximum?: number,
 *   exclusiveMinimum?: boolean, exclusiveMaximum?: boolean, minLength?: number, maxLength?: number,
 *   "x-kubernetes-int-or-string"?: boolean, "x-kubernetes-preserve-unknown-fields"?: boolean,
 * }} Schema
 */

export {};
