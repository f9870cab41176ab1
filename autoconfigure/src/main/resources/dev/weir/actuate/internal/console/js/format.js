const WHOLE = new Intl.NumberFormat('en');
const BRIEF = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });
const UNITS = [
  ['d', 86400],
  ['h', 3600],
  ['min', 60],
  ['s', 1],
];

export const sum = numbers => Object.values(numbers).reduce((all, number) => all + number, 0);

export const refusals = ({ refused, degradedRefused }) => refused + degradedRefused;

export const count = number => (Math.abs(number) < 100_000 ? WHOLE : BRIEF).format(number);

export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? '' : 's'}`;

export const perSecond = number => `${BRIEF.format(number)}/s`;

// A share that is not quite none or all never shows as that.
export function percent(part, whole = 1) {
  if (!whole || part === undefined) return '–';
  const share = (100 * part) / whole;
  return share > 0 && share < 1 ? '<1%' : share > 99 && share < 100 ? '>99%' : `${Math.round(share)}%`;
}

export function size(bytes) {
  const power = Math.min(3, Math.floor(Math.log(Math.max(bytes, 1)) / Math.log(1024)));
  return `${WHOLE.format(Math.round((10 * bytes) / 1024 ** power) / 10)} ${['B', 'KB', 'MB', 'GB'][power]}`;
}

// Gives the seconds of a duration as Java writes it, such as PT1H30M.
export function seconds(iso) {
  const [, hours = 0, minutes = 0, rest = 0] = iso.match(/^PT(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?$/);
  return 3600 * hours + 60 * minutes + Number(rest);
}

// Takes seconds or an ISO duration, and gives its two largest units. Any other text stays as it is.
export function duration(length) {
  if (typeof length === 'string') return /^PT[\d.HMS]+$/.test(length) ? duration(seconds(length)) : length;
  if (length < 1) return `${Number((length * 1000).toPrecision(3))} ms`;
  const whole = Math.round(length);
  const first = UNITS.findIndex(([, unit]) => whole >= unit);
  const [[name, unit], [nextName, nextUnit] = []] = UNITS.slice(first);
  const rest = Math.floor((whole % unit) / nextUnit);
  return `${count(Math.floor(whole / unit))} ${name}${rest ? ` ${rest} ${nextName}` : ''}`;
}

export function time(iso) {
  const moment = new Date(iso);
  const today = moment.toDateString() === new Date().toDateString();
  return moment.toLocaleString(undefined, { dateStyle: today ? undefined : 'medium', timeStyle: 'medium' });
}

// Turns onRedisFailure into on-redis-failure, as properties have it.
export const kebab = name => name.replace(/[A-Z]/g, capital => `-${capital.toLowerCase()}`);

const UNSEEN = /[\p{C}\p{Zl}\p{Zp}]/gu;

const decode = key =>
  key.replace(/%u([\da-f]{4})|%([\da-f]{2})/g, (_, wide, narrow) => String.fromCharCode(parseInt(wide ?? narrow, 16)));

// Gives a key as its owner wrote it. Characters that cannot be seen, or that turn the text around, show as their numbers.
export const keyText = key =>
  decode(key).replace(UNSEEN, unseen => `\\u${unseen.codePointAt(0).toString(16).padStart(4, '0')}`);

// Gives what an operator would type for a key.
export function typed(key) {
  const isEscapedText = key.includes('%') && !/[!,()<>[\]]/.test(key);
  return isEscapedText && keyText(key) === decode(key) ? `"${decode(key)}"` : key;
}

// A cache shows a secret key as a star and a fingerprint.
export const isSecret = key => /^\*[\w-]{8}$/.test(key ?? '');
