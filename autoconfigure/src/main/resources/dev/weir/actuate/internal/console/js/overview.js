import { recentChanges } from './changes.js';
import { CACHE_SERIES, chart, LIMIT_SERIES } from './chart.js';
import { h, redraw } from './dom.js';
import { count, counted, duration, percent, refusals, sum } from './format.js';
import { bar, CACHE_COLUMNS, card, chip, LIMIT_COLUMNS, link, nodes, table, tiles, title, unseen } from './parts.js';
import { redisOf } from './status.js';

const BRIEF_ROWS = 12;

export const limitChips = ({ settings, overrides = [] }) => [
  overrides.filter(override => override.all).map(override => chip(`${rateOf(override)} for all`, 'warn')),
  overrides.some(override => !override.all) &&
    chip(counted(overrides.filter(override => !override.all).length, 'override'), 'warn'),
  settings?.shadow && chip('shadow'),
  settings?.outbound && chip('outbound'),
  settings?.enabled === false && chip('off'),
];

export const cacheChips = ({ settings }, { counts }) => [
  counts.verifiedStale > 0 && chip(`${count(counts.verifiedStale)} found stale`, 'bad'),
  counts.unfit > 0 && chip(`${count(counts.unfit)} not stored`, 'bad'),
  counts.keptLocal > 0 && chip(`${count(counts.keptLocal)} kept local`, 'warn'),
  settings?.store === 'local' && chip('local'),
  settings?.enabled === false && chip('off'),
];

function rateOf({ rate, concurrent }) {
  if (concurrent === undefined) return rate ?? 'set by code';
  return `${rate && rate !== 'unlimited' ? `${rate}, ` : ''}${concurrent} at once`;
}

const hitsOf = minute => percent(minute.localHits + minute.redisHits, sum(minute));

const COLUMNS = {
  limits: [
    ['Limit', row => [link('limits', row.name), limitChips(row.own)]],
    ['Rate', row => row.own.settings && rateOf(row.own.settings), 'wide'],
    ['Calls/min', row => count(sum(row.lastMinute)), 'number'],
    ['Refused', row => percent(refusals(row.lastMinute), sum(row.lastMinute)), 'number'],
    [unseen('Outcomes'), row => bar(row.lastMinute), 'share wide'],
  ],
  caches: [
    ['Cache', row => [link('caches', row.name), cacheChips(row.own, row)]],
    ['Time saved', row => row.loadTimeSaved && duration(row.loadTimeSaved), 'number wide'],
    ['Reads/min', row => count(sum(row.lastMinute)), 'number'],
    ['Hits', row => hitsOf(row.lastMinute), 'number'],
    [unseen('Levels'), row => bar(row.lastMinute), 'share wide'],
  ],
};

// The busiest stand first, but only by their order of magnitude, so that rows do not keep changing places.
const magnitude = row => Math.ceil(Math.log10(1 + sum(row.lastMinute)));

function summaryTiles(all) {
  const total = (kind, name) =>
    sum(Object.values(all[kind]).map(({ lastMinute }) => (name ? lastMinute[name] : sum(lastMinute))));
  const silent = all.nodes.filter(node => !node.answering).length;
  const redis = redisOf(all);
  return tiles(
    {
      label: 'Nodes',
      figure: all.problem ? '?' : count(all.nodes.length - silent),
      tone: all.complete ? '' : 'warn',
      about: all.problem
        ? 'The others cannot be asked'
        : silent
          ? `${count(silent)} more not answering`
          : 'All answering',
    },
    { label: 'Redis', figure: redis.state, tone: redis.tone, about: redis.about },
    {
      label: 'Refused',
      figure: percent(total('limits', 'refused') + total('limits', 'degradedRefused'), total('limits')),
      about: `of ${counted(total('limits'), 'call')} in the last minute`,
    },
    {
      label: 'Cache hits',
      figure: percent(total('caches') - total('caches', 'misses'), total('caches')),
      about: `of ${counted(total('caches'), 'read')} in the last minute`,
    },
  );
}

export function overviewPage() {
  const unfolded = new Set();
  let filter = '';

  function list(data, kind, heading) {
    const rows = Object.entries(data.allNodes[kind])
      .filter(([name]) => name.toLowerCase().includes(filter))
      .map(([name, all]) => ({ ...all, name, own: Object.hasOwn(data[kind], name) ? data[kind][name] : {} }))
      .sort((a, b) => magnitude(b) - magnitude(a) || a.name.localeCompare(b.name));
    const folded = rows.length > BRIEF_ROWS && !unfolded.has(kind);
    const toggle = () => {
      if (!unfolded.delete(kind)) unfolded.add(kind);
      redraw();
    };
    return card(
      { id: kind, heading, half: true },
      table(
        folded ? rows.slice(0, BRIEF_ROWS) : rows,
        row => row.name,
        COLUMNS[kind],
        filter ? 'No name matches.' : `The application has no ${kind} yet.`,
      ),
      rows.length > BRIEF_ROWS &&
        h('button', { onclick: toggle }, folded ? `Show all ${count(rows.length)}` : 'Show fewer'),
    );
  }

  function search(event) {
    filter = event.target.value.trim().toLowerCase();
    redraw();
  }

  return {
    name: 'Overview',
    path: '',
    view: (data, changes) => [
      title(
        'Overview',
        [],
        h('input', {
          type: 'search',
          placeholder: 'Find a limit or cache',
          'aria-label': 'Find a limit or cache',
          oninput: search,
        }),
      ),
      summaryTiles(data.allNodes),
      chart({ id: 'calls', heading: 'Calls to limits', half: true }, data.allNodes.history, LIMIT_SERIES),
      chart({ id: 'reads', heading: 'Reads of caches', half: true }, data.allNodes.history, CACHE_SERIES),
      list(data, 'limits', 'Limits'),
      list(data, 'caches', 'Caches'),
      recentChanges(changes),
      nodes(data.allNodes.nodes, [...LIMIT_COLUMNS, ...CACHE_COLUMNS]),
    ],
  };
}
