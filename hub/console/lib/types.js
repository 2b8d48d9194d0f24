// What the hub answers with.

/** @typedef {{ user: string, may: Record<string, boolean> }} Session */

export {};
