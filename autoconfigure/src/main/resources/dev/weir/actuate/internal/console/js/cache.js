import { actionButton, whyReadOnly } from './actions.js';
import { pathOf } from './api.js';
import { recentChanges } from './changes.js';
import { CACHE_SERIES, chart } from './chart.js';
import { h } from './dom.js';
import { count, counted, duration, isSecret, percent, size, typed } from './format.js';
import { Lookup } from './lookup.js';
import { cacheChips } from './overview.js';
import {
  bar,
  CACHE_COLUMNS,
  card,
  facts,
  field,
  key,
  nodes,
  note,
  settings,
  table,
  tiles,
  title,
  unseen,
} from './parts.js';

const REASONS = {
  unfit: 'The value would not come back whole.',
  'too-large': 'The value is past max-value-size.',
  unless: 'unless was true, or the response is not for others.',
  null: 'The value is null, and null-ttl is 0.',
  expired: 'ttlFrom gave zero or less.',
  superseded: 'An invalidation or another load came first.',
  transaction: 'Its transaction rolled back, or had written it.',
  'no-tables': 'The load ran no SQL that Weir could see, as when its caller had loaded the entities already.',
  'redis-unavailable': 'Redis was down, slow or full.',
};
const FORMATS = { localMemory: size, maxValueSize: size, localSize: count, jitter: percent, verify: percent };

const placeOf = entry => [
  key(entry.key),
  entry.scope && h('small', ' (scope ', key(entry.scope), ')'),
  entry.home && h('small', ' of ', key(entry.home)),
];
const listOf = (items, show) => items.flatMap((item, place) => [place > 0 && ', ', show(item)]);
const code = text => h('bdi.key', text);

function actionsOf(name, { settings: own, tagged, tables }) {
  const isScoped = own.scope !== undefined;
  const path = pathOf('caches', name);
  const reloads = 'on all nodes. The next calls load again.';
  return {
    invalidate: (peek, asked) =>
      actionButton('Invalidate', {
        label: 'Invalidate',
        heading: () => ['Invalidate ', placeOf(peek), ' in ', h('bdi', name)],
        effect: () => `The entry goes ${reloads}`,
        request: () => ['DELETE', path, asked],
      }),
    forAll: [
      tagged &&
        actionButton('Invalidate a tag', {
          label: 'Invalidate',
          heading: ({ tag }) => (tag ? ['Invalidate the tag ', code(tag)] : 'Invalidate a tag'),
          effect: () =>
            `Its entries go from ${isScoped ? 'that scope of every cache' : 'every cache that has no scope'}, ${reloads}`,
          fields: () => [
            field('Tag', 'tag', { required: true }),
            isScoped && field('Scope', 'scope', { required: true }),
          ],
          request: given => ['DELETE', '/caches', given],
        }),
      own.tables.length + tables.length > 0 &&
        actionButton('Invalidate a table', {
          label: 'Invalidate',
          heading: ({ table: named }) => (named ? ['Invalidate the table ', code(named)] : 'Invalidate a table'),
          effect: () => `The entries that depend on it go from every cache, ${reloads}`,
          fields: () => field('Table', 'table', { required: true }),
          request: given => ['DELETE', pathOf('tables', given.table), {}],
        }),
      actionButton('Clear', {
        label: 'Clear',
        isHarsh: true,
        heading: () => ['Clear ', h('bdi', name)],
        effect: () =>
          `All its entries go ${reloads} That can put a heavy load on the source, and a value that was put is lost.`,
        fields: isScoped ? () => field('Scope, or nothing for every scope', 'scope') : undefined,
        request: given => ['DELETE', path, { ...given, all: true }],
      }),
    ],
  };
}

const describe = (peek, asked, actions) => [
  !peek.complete && note('warn', 'Not every place could be asked, so there may be more.'),
  peek.entries.length === 0 &&
    note('', 'No entry was found for ', placeOf(peek), '. If you expected one, see how the hot keys are spelled.'),
  peek.entries.map(entry => [
    note('good', placeOf(entry), entry.node ? [' is in the memory of ', h('bdi', entry.node), '.'] : ' is in Redis.'),
    facts([
      ['Age', duration(entry.age)],
      [
        'Time left',
        entry.expiresAfter === 'PT0S'
          ? 'expired, and kept for errors'
          : entry.expiresAfter === 'never'
            ? 'never expires'
            : duration(entry.expiresAfter),
      ],
      ['Size', entry.size && size(entry.size)],
      ['Tags', listOf(entry.tags, key)],
      ['Tables', listOf(entry.tables, code)],
    ]),
  ]),
  (peek.entries.length > 0 || !peek.complete) && h('div.buttons', actions.invalidate(peek, asked)),
];

function summaryTiles({ counts, hitRatio, loadTimeSaved }, own) {
  const verified = counts.verifiedFresh + counts.verifiedStale;
  return tiles(
    {
      label: 'Hit ratio',
      figure: percent(hitRatio?.all),
      about: hitRatio
        ? `${percent(hitRatio.local)} local, ${percent(hitRatio.redis)} from Redis, since the nodes started`
        : 'Nothing has read it yet',
    },
    {
      label: 'Load time saved',
      figure: loadTimeSaved ? duration(loadTimeSaved) : '–',
      about: counts.loads
        ? `${counted(counts.loads, 'load')} of ${duration(counts.loadMicros / counts.loads / 1e6)} each`
        : 'No node has timed a load yet',
    },
    {
      label: 'Found stale',
      figure: verified ? count(counts.verifiedStale) : '–',
      tone: counts.verifiedStale ? 'bad' : '',
      about: verified
        ? `of ${count(verified)} that verify checked`
        : own?.verify
          ? 'verify has checked none yet'
          : 'Set verify to check hits',
    },
    {
      label: 'Invalidations by key or clear',
      figure: count(counts.keyInvalidations + counts.clears),
      about: `${count(counts.keyInvalidations)} by key, and ${counted(counts.clears, 'clear')}. Not tags or tables`,
    },
  );
}

function troubles({ counts, uncached, why }) {
  const rows = [
    ['load failed', counts.loadFailures, 'The method threw, and exceptions are not cached.'],
    ['served stale', counts.staleServes, 'An old value stood in for a load that failed.'],
    ['unreadable', counts.unreadable, 'An entry could not be read back. The log says why.'],
    ['kept local', counts.keptLocal, 'The value stayed in memory, and out of Redis.', why.keptLocal],
    ...Object.entries(uncached).map(([reason, times]) => [reason, times, REASONS[reason], why[reason]]),
  ].filter(([, times]) => times > 0);
  return card(
    { id: 'uncached', heading: 'What was not cached', aside: 'Since the nodes started', half: true },
    table(
      rows,
      ([reason]) => reason,
      [
        ['Reason', ([reason, , meaning, last]) => [h('b', reason), ' ', h('small', meaning, last && ` Last: ${last}`)]],
        ['Times', ([, times]) => count(times), 'number'],
      ],
      'Every loaded value was stored.',
    ),
  );
}

export function cachePage(name) {
  const lookup = new Lookup(pathOf('caches', name));

  function view(data, changes) {
    const all = data.allNodes;
    const own = data.settings;
    const actions = own && actionsOf(name, data);
    const keyButton = entry =>
      !own || isSecret(entry.key) || isSecret(entry.scope)
        ? placeOf(entry)
        : h(
            'button.plain',
            { onclick: () => lookup.ask({ key: typed(entry.key), scope: entry.scope && typed(entry.scope) }) },
            placeOf(entry),
          );
    return [
      title(name, cacheChips(data, all), actions?.forAll),
      whyReadOnly && note('', whyReadOnly),
      !own && note('warn', 'Only other nodes have used this cache, so its settings and actions are there.'),
      summaryTiles(all, own),
      all.counts.loads >= 100 &&
        all.hitRatio?.all < 0.05 &&
        note(
          'warn',
          'This cache hardly helps. Its key may differ on each call, or its entries go before they are read again.',
        ),
      chart({ id: 'reads', heading: 'Reads', half: true }, all.history, CACHE_SERIES),
      own &&
        lookup.view(
          'Look up an entry',
          [
            field('Key', 'key', { required: true }),
            own.scope !== undefined && field('Scope', 'scope', { required: true }),
          ],
          'It shows the age, time left, size, tags and tables, but never the value. Write several arguments as [ann,7].',
          (peek, asked) => describe(peek, asked, actions),
        ),
      card(
        { id: 'hot-keys', heading: 'Hot keys', aside: 'In the last 5 to 10 minutes', half: true },
        table(
          all.hotKeys,
          hot => [hot.home, hot.scope, hot.key].join(' '),
          [
            ['Key', keyButton],
            ['Reads', hot => count(hot.reads), 'number'],
            [unseen('Beside the first'), hot => bar({ good: hot.reads }, all.hotKeys[0].reads), 'share'],
          ],
          'Nothing has read it lately.',
        ),
      ),
      own &&
        card(
          { id: 'settings', heading: 'Settings', half: true },
          settings(own, FORMATS),
          h(
            'div.note',
            facts([
              ['Cached by', data.cachedBy.length ? listOf(data.cachedBy, code) : 'code'],
              ['Invalidated by', listOf(data.invalidatedBy, code)],
              ['Tables read', listOf(data.tables, code)],
              ['Local copies', count(all.counts.localEntries)],
            ]),
          ),
        ),
      recentChanges(changes, change => change.cache === name || change.cache === '*'),
      troubles(all),
      nodes(all.nodes, CACHE_COLUMNS, true),
    ];
  }

  return { name, path: pathOf('caches', name), view, lookup };
}
