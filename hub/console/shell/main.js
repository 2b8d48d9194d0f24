// Starts the console: finds out who is signed in, and shows the sign-in or the pages.

import { get, link, reasonOf, route, send } from '../lib/api.js';
import { frame } from './frame.js';
import { showPages } from './routes.js';
import { finishAtProvider, signInPage } from './sign-in.js';
import { restoreTheme } from './theme.js';

/** @import {Nobody, Session} from '../lib/types.js' */

const root = document.getElementById('console') ?? document.body;
let showing = new AbortController();

/** @param {Session | Nobody} session @param {string} [trouble] */
function enter(session, trouble) {
  showing.abort();
  showing = new AbortController();
  const { signal } = showing;
  if (session.user === null) {
    root.replaceChildren(signInPage(session, enter, trouble));
    root.querySelector('input')?.focus();
    return;
  }
  const shell = frame(session, signal, async () => enter(await send('DELETE', route('session'))));
  root.replaceChildren(shell.element);
  showPages(shell, session, signal);
  watchSession(session, signal);
}

/** Asking renews a token that has run out, where its provider allows that. @param {Session} session @param {AbortSignal} signal */
function watchSession(session, signal) {
  let isAsking = false;
  async function ask() {
    if (isAsking) return;
    isAsking = true;
    const now = await get(route('session'), { signal }).catch(() => session);
    isAsking = false;
    if (now.user !== session.user) enter(now, 'Your session has ended. Sign in again.');
  }
  link.addEventListener('signed-out', ask, { signal });
}

async function start() {
  restoreTheme();
  const trouble = await finishAtProvider().then(() => undefined, reasonOf);
  try {
    enter(await get(route('session')), trouble);
  } catch (error) {
    enter({ user: null, provider: null }, reasonOf(error));
  }
}

start();
