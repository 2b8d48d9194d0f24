// How an application's state and classification are shown.

import { h } from '../../lib/dom.js';
import { icon } from '../../ui/icons.js';
import { badge, muted } from '../../ui/parts.js';

/** @import {Application} from '../../lib/types.js' */

/** @param {Application} application */
export function stateBadge({ blocked, moving, ready }) {
  if (blocked) return badge('bad', 'Blocked');
  if (moving) return badge('info', 'Moving');
  return ready ? badge('good', 'Ready') : badge('warn', 'Not ready');
}

/** @param {Application} application */
export function classTag({ classification, restricted }) {
  return classification ? h('span', { class: 'tag' }, restricted && icon('lock'), classification) : muted('none');
}

/** @param {Application} application */
export function clearance({ limited, cleared }) {
  if (!limited) return muted('May run anywhere');
  return cleared ? badge('good', 'Cleared') : badge('warn', 'Not cleared');
}

/** Whether its `reason` tells what is amiss. @param {Application} application */
export function isAmiss({ limited, cleared, ready }) {
  return !ready || (limited && !cleared);
}
