// Numbers and times in words.

const LOCALE = 'en';
/** As on the bill. */
export const HOURS_A_MONTH = 730;

/** @param {number} value */
export function number(value, digits = 0) {
  return value.toLocaleString(LOCALE, { maximumFractionDigits: digits });
}

/** @param {number | string} amount @param {string | null} [currency] @param {number} [decimals] */
export function money(amount, currency, decimals) {
  const value = Number(amount);
  const size = Math.abs(value);
  const most = decimals ?? (size >= 1000 ? 0 : size >= 1 || size === 0 ? 2 : 4);
  const digits = { minimumFractionDigits: Math.min(most, 2), maximumFractionDigits: most };
  if (currency && /^[A-Z]{3}$/.test(currency)) {
    return value.toLocaleString(LOCALE, { style: 'currency', currency, ...digits });
  }
  return `${value.toLocaleString(LOCALE, digits)} ${currency ?? ''}`.trim();
}

/** For sums over a month, where cents only clutter a column. @param {number} amount @param {string} currency */
export function roundMoney(amount, currency) {
  return Math.abs(amount) < 10 ? money(amount.toFixed(2), currency) : money(Math.round(amount), currency, 0);
}

/** @param {number} amount @param {string} noun */
export function count(amount, noun) {
  return `${number(amount)} ${noun}${amount === 1 ? '' : 's'}`;
}

/** @param {number} amount */
export function bytes(amount) {
  const units = ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB'];
  const power = Math.min(Math.floor(Math.log2(Math.max(amount, 1)) / 10), units.length - 1);
  return `${number(amount / 1024 ** power, 1)} ${units[power]}`;
}

/** @param {number} ms */
export function duration(ms) {
  const seconds = Math.max(ms, 0) / 1000;
  if (seconds < 60) return `${number(seconds, seconds < 10 ? 1 : 0)} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min`;
  if (seconds < 172_800) return `${Math.floor(seconds / 3600)} h`;
  return `${Math.floor(seconds / 86_400)} days`;
}

/** @param {string} time */
export function ago(time) {
  const ms = Date.now() - Date.parse(time);
  if (ms < -10_000) return `in ${duration(-ms)}`;
  return ms < 10_000 ? 'just now' : `${duration(ms)} ago`;
}

/** `CutOver` or `kubernetesVersion`, as the start of a sentence. @param {string} name */
export function words(name) {
  return sentence(name.replace(/([a-z0-9])([A-Z])(?=[a-z])/g, (_, end, start) => `${end} ${start.toLowerCase()}`));
}

/** @param {string} text */
export function sentence(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
