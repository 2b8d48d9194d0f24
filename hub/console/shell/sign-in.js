// Signing in, with a Kubernetes token or at an OpenID Connect provider. No script keeps the token.

import { route, send } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { form } from '../ui/form.js';
import { code, field, notice } from '../ui/parts.js';

/** @import {Nobody, Session} from '../lib/types.js' */

const CALLBACK = '/console/callback';
/** Where the user wanted to go, while they are at the provider. */
const WANTED = 'wanted';
const FIRST_TOKEN = `kubectl create serviceaccount console
kubectl create clusterrolebinding console \\
  --clusterrole transship-operator \\
  --serviceaccount default:console
kubectl create token console`;

/** Hands the provider's answer to the hub, if the browser has just brought one. */
export async function finishAtProvider() {
  if (location.pathname !== CALLBACK) return;
  const { code, state, error, error_description } = Object.fromEntries(new URLSearchParams(location.search));
  const wanted = sessionStorage.getItem(WANTED);
  sessionStorage.removeItem(WANTED);
  history.replaceState(null, '', `/${wanted ?? ''}`);
  // Otherwise anybody's link could put its words on this page.
  if (wanted === null) throw new Error('This browser did not begin that sign-in. Sign in again.');
  if (!code) throw new Error(`The identity provider refused: ${error_description ?? error}`);
  await send('POST', route('oidc', 'finish'), { code, state });
}

async function startAtProvider() {
  const { url } = await send('POST', route('oidc', 'start'));
  sessionStorage.setItem(WANTED, location.hash);
  location.assign(url);
}

/** @param {Nobody} nobody @param {(session: Session) => void} enter @param {string} [trouble] */
export function signInPage({ provider }, enter, trouble) {
  document.title = 'Sign in · Transship';
  const token = h('input', { name: 'token', type: 'password', required: true, autocomplete: 'off' });
  const withToken = async () => enter(await send('POST', route('session'), { token: token.value }));
  return h(
    'main',
    { class: 'gate' },
    h(
      'div',
      { class: 'card stack' },
      h(
        'header',
        null,
        h('img', { src: '/console/logo.svg', alt: '', width: 44, height: 44 }),
        h('h1', null, 'Sign in to Transship'),
        h('p', { class: 'muted' }, 'You see and do what your rights in Kubernetes allow.'),
      ),
      trouble && notice('bad', trouble),
      !isSecureContext && notice('warn', 'Open the console over HTTPS. The browser keeps no session without it.'),
      provider && [form({ verb: `Continue with ${provider}`, act: startAtProvider }), h('p', { class: 'or' }, 'or')],
      form(
        { verb: 'Sign in', act: withToken, style: provider ? '' : 'primary' },
        field('Kubernetes token', token, 'Of the cluster that the hub runs in.'),
      ),
      h('details', null, h('summary', null, 'How do I get a token?'), code(FIRST_TOKEN)),
    ),
  );
}
