import { h, redraw } from './dom.js';
import { duration, perSecond, seconds, sum } from './format.js';
import { card } from './parts.js';

const HEIGHT = 100;
const RECENT_STEPS = 5;

export const LIMIT_SERIES = {
  allowed: 'Allowed',
  refused: 'Refused',
  shadow: 'Would be refused',
  degradedAllowed: 'Allowed without Redis',
  degradedRefused: 'Refused without Redis',
};
export const CACHE_SERIES = { localHits: 'Local hits', redisHits: 'Redis hits', misses: 'Misses' };

let pointed = null;

function roundedUp(rate) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(rate, 1)));
  return [1, 2, 3, 4, 6, 8, 10].map(times => times * unit).find(top => top >= rate);
}

// Stacks the series of a history. The legend has the latest rates, or those under the pointer.
export function chart({ id, heading, half }, history, labels) {
  const step = seconds(history.step);
  const series = Object.keys(labels)
    .filter((name, place) => place < 2 || sum(history[name]) > 0)
    .map(name => ({ name, rates: history[name].map(counted => counted / step) }));
  const last = series[0].rates.length - 1;
  const upTo = end => series[0].rates.map((_, at) => sum(series.slice(0, end).map(({ rates }) => rates[at])));
  const top = roundedUp(Math.max(...upTo(series.length)));
  const points = rates => rates.map((rate, at) => `${at} ${(HEIGHT - (HEIGHT * rate) / top).toFixed(2)}`);
  const at = pointed?.id === id ? pointed.at : undefined;
  const rateOf = rates => (at === undefined ? sum(rates.slice(-RECENT_STEPS)) / RECENT_STEPS : rates[at]);
  const span = duration((last + 1) * step);

  function point(event) {
    const { left, width } = event.currentTarget.getBoundingClientRect();
    const share = Math.max(0, Math.min(1, (event.clientX - left) / width));
    pointed = event.type === 'pointerleave' ? null : { id, at: Math.round(share * last) };
    redraw();
  }

  return card(
    {
      id,
      heading,
      half,
      aside:
        at === undefined
          ? `Rates of the last ${duration(RECENT_STEPS * step)}`
          : `Rates ${duration((last + 1 - at) * step)} ago`,
    },
    h(
      'div.chart',
      h('div.axis', perSecond(top)),
      h(
        'svg',
        {
          viewBox: `0 0 ${last} ${HEIGHT}`,
          preserveAspectRatio: 'none',
          role: 'img',
          onpointermove: point,
          onpointerleave: point,
          'aria-label': `${heading} over the last ${span}, at most ${perSecond(Math.max(...upTo(series.length)))}`,
        },
        [0, HEIGHT / 2].map(y => h('line', { x1: 0, x2: last, y1: y, y2: y })),
        series.map(({ name }, place) =>
          h('path', {
            class: name,
            d: `M${[...points(upTo(place + 1)), ...points(upTo(place)).reverse()].join('L')}Z`,
          }),
        ),
        at !== undefined && h('line.cursor', { x1: at, x2: at, y1: 0, y2: HEIGHT }),
      ),
      h('div.axis', h('span', `${span} ago`), h('span', 'now')),
      h(
        'ul.legend',
        series.map(({ name, rates }) => h('li', { class: name }, `${labels[name]} `, h('b', perSecond(rateOf(rates))))),
      ),
    ),
  );
}
