// What the hub answers with. `src/http/console/views` makes it.

/** @typedef {{ user: string, may: Record<string, boolean> }} Session */
/** @typedef {{ user: null, provider: string | null }} Nobody */
/** @template T @typedef {{ total: number, page: number, pages: number, items: T[] }} Page */
/** @typedef {{ namespace: string, name: string }} Key */
/** @typedef {{ type: string, status: string, reason: string, message: string, lastTransitionTime: string }} Condition */

/** @typedef {Record<'cpu' | 'memory', [requested: number, allocatable: number]>} Load */
/**
 * @typedef {object} Cluster
 * @property {string} name
 * @property {string | null} displayName
 * @property {string} location
 * @property {string} environment
 * @property {string} health
 * @property {string | null} reason
 * @property {number | null} nodes
 * @property {string | null} version
 * @property {string | null} provider
 * @property {string | null} region
 * @property {Load | null} load
 * @property {{ monthly: number, currency: string, incomplete: boolean } | null} cost
 * @property {number | null} applications
 */
/**
 * @typedef {object} Sum Of some clusters.
 * @property {number} clusters
 * @property {Record<string, number>} health
 * @property {number} nodes
 * @property {Load} load
 * @property {Record<string, number>} monthly By currency.
 * @property {boolean} incomplete
 */

/**
 * @typedef {object} Application
 * @property {string} namespace
 * @property {string} name
 * @property {{ namespace: string, environment: string } | null} site
 * @property {string | null} classification
 * @property {string[]} clusters
 * @property {string} reason
 * @property {boolean} cleared
 * @property {boolean} ready
 * @property {boolean} moving
 * @property {boolean} blocked
 * @property {boolean} restricted
 * @property {boolean} limited Its classification forbids some clusters.
 * @property {string | null} migration
 */

/**
 * @typedef {object} Quote
 * @property {string} cluster
 * @property {number} [hourly]
 * @property {string} currency
 * @property {Record<'compute' | 'volumes' | 'traffic', number>} [parts]
 * @property {string[]} [unpriced]
 * @property {number} newNodes
 * @property {number} loadPercent
 * @property {boolean} preferred
 * @property {boolean} [present]
 * @property {boolean} [private]
 */
/** @typedef {{ reason: string, count: number, clusters: { cluster: string, message: string }[] }} Refusal */
/** @typedef {{ pause: string, bytes: number, copy: string, price?: number, currency?: string, basis: string }} Estimate */
/** @typedef {'blockers' | 'warnings' | 'moves' | 'stays' | 'rewritten'} Finding */
/**
 * @typedef {object} Move
 * @property {string} namespace
 * @property {string} name
 * @property {{ application: string, to?: string[], dryRun?: boolean, abort?: boolean }} spec
 * @property {string} created
 * @property {string | null} by
 * @property {string} phase
 * @property {string} [cause]
 * @property {string} [step]
 * @property {string} [code]
 * @property {string} [reason]
 * @property {string[]} from
 * @property {string[]} to
 * @property {{ name: string, started: string, finished?: string }[]} steps
 * @property {Quote[]} quotes
 * @property {Refusal[]} refusals
 * @property {Partial<Record<Finding, string[]>> & { estimate?: Estimate }} [findings]
 * @property {{ totalBytes: number, doneBytes: number, timeLeft?: string, trouble?: string }} [copy]
 * @property {boolean} [mayAbort]
 */

export {};
