import { actionButton, whyReadOnly } from './actions.js';
import { pathOf } from './api.js';
import { recentChanges } from './changes.js';
import { chart, LIMIT_SERIES } from './chart.js';
import { h } from './dom.js';
import { count, counted, duration, percent, refusals, sum, typed } from './format.js';
import { Lookup } from './lookup.js';
import { limitChips } from './overview.js';
import {
  bar,
  card,
  chip,
  facts,
  field,
  LIMIT_COLUMNS,
  nodes,
  note,
  settings,
  table,
  tiles,
  title,
  unseen,
  whose,
} from './parts.js';

const TOP_KEYS = 'In the last 5 to 10 minutes';

const isOnlyConcurrent = limit => limit.concurrent !== undefined && (limit.rate ?? 'unlimited') === 'unlimited';

// Each action takes who it is for, as the endpoint lists that, and perhaps the key as it was typed.
function actionsOf(name, limit, stated) {
  const path = pathOf('limits', name);
  const about = (verb, who) => () => [
    `${verb} `,
    who.key === undefined ? whose(who).toLowerCase() : whose(who),
    ' in ',
    h('bdi', name),
  ];
  return {
    override: (who, key = who.key) =>
      actionButton(who.all ? 'Override for all' : 'Override', {
        label: 'Override',
        heading: about('Override', who),
        effect: () => 'It replaces the settings on all nodes until it expires. A rate of 0/s refuses every call.',
        fields: () => [
          limit.concurrent !== undefined && field('Calls at once', 'concurrent', { placeholder: limit.concurrent }),
          field('Rate, such as 100/1m', 'rate', { required: limit.concurrent === undefined, placeholder: limit.rate }),
          field('Expires after', 'ttl', { required: true, value: '30m' }),
        ],
        request: given => ['POST', `${path}/override`, { ...given, key, all: who.all }],
      }),
    remove: who =>
      actionButton('Remove', {
        label: 'Remove',
        heading: about('Remove the override of', who),
        effect: () => 'The settings apply again, on all nodes.',
        request: () => ['DELETE', `${path}/override`, { key: who.key, all: who.all }],
      }),
    block: (who, key = who.key) =>
      actionButton('Block', {
        label: 'Block',
        isHarsh: true,
        heading: about('Block', who),
        effect: () => 'All nodes refuse these calls until the block ends.',
        fields: () => field('Block for', 'duration', { required: true, value: '1h' }),
        request: given => [
          'POST',
          `${path}/block`,
          { ...given, ...stated(), key, shared: who.key === undefined || undefined },
        ],
      }),
    reset: (text, who, key = who.key) =>
      actionButton(text, {
        label: text,
        heading: about(text, who),
        effect: () => [
          'Any block is lifted, and its rate starts afresh in every tier.',
          limit.concurrent !== undefined && ' Calls in progress keep their permits.',
        ],
        request: () => ['DELETE', path, { ...stated(), key }],
      }),
  };
}

const verdictOf = budget =>
  budget.blocked ? 'is blocked' : budget.allowed ? 'would be allowed now' : 'would be refused now';
const toneOf = budget => (budget.allowed ? 'good' : 'bad');
const leftOf = budget =>
  budget.limit === undefined ? 'unlimited' : `${count(budget.remaining)} of ${count(budget.limit)}`;

const ofOneBudget = (peek, hasRate) => [
  note(toneOf(peek), whose(peek), peek.asText ? ' as a number or UUID ' : ' ', h('b', verdictOf(peek)), '.'),
  facts([
    ['Permits left', hasRate ? leftOf(peek) : undefined],
    ['Full again in', peek.resetAfter === 'PT0S' ? undefined : peek.resetAfter && duration(peek.resetAfter)],
    ['Retry in', peek.retryAfter && duration(peek.retryAfter)],
    ['More calls at once', peek.concurrentRemaining],
  ]),
];

// Redis does not know which tier a key is on, so no one verdict would be true.
const ofEachTier = peek => [
  note('', 'The answer for ', whose(peek), peek.asText && ' as a number or UUID', ' depends on its tier.'),
  table([['(base)', peek], ...Object.entries(peek.tiers)], ([tier]) => tier, [
    ['On', ([tier]) => tier],
    ['A call now', ([, budget]) => chip(budget.allowed ? 'allowed' : 'refused', toneOf(budget))],
    ['Permits left', ([, budget]) => leftOf(budget), 'number'],
    ['Retry in', ([, budget]) => budget.retryAfter && duration(budget.retryAfter), 'number wide'],
  ]),
];

function describe(peek, typedKey, limit, actions) {
  if (!peek) return note('warn', 'Only code knows the rate of this limit, so give it too.');
  const isTiered = Object.keys(peek.tiers ?? {}).length > 0;
  const isBlocked = peek.blocked || peek.asText?.blocked;
  return [
    peek.degraded && note('warn', 'Redis is unavailable, so this is one node’s own answer.'),
    isTiered && !peek.blocked ? ofEachTier(peek) : ofOneBudget(peek, !isOnlyConcurrent(limit)),
    peek.asText &&
      note(
        toneOf(peek.asText),
        whose(peek),
        ' as text ',
        h('b', verdictOf(peek.asText)),
        isTiered && ' on (base)',
        `, with ${leftOf(peek.asText)} left. An action applies to both.`,
      ),
    ...(peek.otherKeys ?? []).map(other =>
      note(
        toneOf(other),
        whose(other),
        ' ',
        h('b', verdictOf(other)),
        `, with ${leftOf(other)} left. An action applies to it too.`,
      ),
    ),
    h(
      'div.buttons',
      peek.key !== undefined && actions.override(peek, typedKey),
      actions.block(peek, typedKey),
      actions.reset(isBlocked ? 'Unblock' : 'Reset', peek, typedKey),
    ),
  ];
}

// Where code gives the rate, Redis's key depends on it. The fields begin with what this node's code gave first.
function rateFields({ settings: own, rateInCode, usedBy }) {
  if (rateInCode)
    return Object.entries(rateInCode).map(([name, value]) => field(`The ${name} that code gives`, name, { value }));
  const tierGivesRate = usedBy.some(use => use.tier) && Object.keys(own.tiers).length === 0;
  return (
    (tierGivesRate || (!own.rate && !own.concurrent)) &&
    ['rate', 'algorithm'].map(name => field(`The ${name}, if code gives one`, name))
  );
}

function summaryTiles({ counts, lastMinute }) {
  return tiles(
    { label: 'Calls', figure: count(sum(lastMinute)), about: 'in the last minute' },
    {
      label: 'Refused',
      figure: percent(refusals(lastMinute), sum(lastMinute)),
      about: `${count(refusals(lastMinute))} in the last minute${lastMinute.shadow ? `, and ${count(lastMinute.shadow)} in shadow` : ''}`,
    },
    { label: 'Permits spent', figure: count(counts.permits), about: 'since the nodes started' },
    {
      label: 'Waiting',
      figure: count(counts.waiting),
      about: [
        counts.waits ? `${duration(counts.waitMillis / counts.waits / 1000)} a wait` : 'No call has waited',
        counts.inProgress > 0 && `; ${counted(counts.inProgress, 'call')} in progress`,
      ],
    },
  );
}

export function limitPage(name) {
  const lookup = new Lookup(pathOf('limits', name));
  const stated = () =>
    Object.fromEntries(['rate', 'capacity', 'algorithm', 'zone'].map(part => [part, lookup.value(part)]));
  const keyId = entry => (entry.all ? '*' : (entry.key ?? ''));

  function view(data, changes) {
    const all = data.allNodes;
    const own = data.settings;
    const actions = own && actionsOf(name, own, stated);
    const keyButton = entry =>
      !own || entry.all
        ? whose(entry)
        : h('button.plain', { onclick: () => lookup.ask({ key: entry.key && typed(entry.key) }) }, whose(entry));
    const top = (id, heading, rows, unit, tone, ifEmpty) =>
      card(
        { id, heading, aside: TOP_KEYS, half: true },
        table(
          rows,
          keyId,
          [
            ['Key', keyButton],
            [unit, row => count(row[unit.toLowerCase()]), 'number'],
            [
              unseen('Beside the first'),
              row => bar({ [tone]: row[unit.toLowerCase()] }, rows[0][unit.toLowerCase()]),
              'share',
            ],
          ],
          ifEmpty,
        ),
      );
    return [
      title(name, limitChips(data), actions?.override({ all: true })),
      whyReadOnly && note('', whyReadOnly),
      !own && note('warn', 'Only other nodes have used this limit, so its settings and actions are there.'),
      summaryTiles(all),
      chart({ id: 'calls', heading: 'Calls', half: true }, all.history, LIMIT_SERIES),
      own &&
        lookup.view(
          'Look up a key',
          [field('Key', 'key'), rateFields(data)],
          'It charges nothing. Leave the key empty for the calls that have none, and put text in double quotes to take it exactly.',
          (peek, asked) => describe(peek, asked.key, own, actions),
        ),
      data.overrides &&
        card(
          { id: 'overrides', heading: 'Overrides in force' },
          table(data.overrides, keyId, [
            ['For', keyButton, 'lead'],
            [
              'Terms',
              ({ rate, capacity, algorithm, zone, concurrent }) =>
                [
                  rate,
                  capacity && `capacity ${capacity}`,
                  algorithm,
                  zone,
                  concurrent !== undefined && `${concurrent} at once`,
                ]
                  .filter(Boolean)
                  .join(', '),
            ],
            ['Expires', row => `in ${duration(row.expiresAfter)}`, 'number'],
            [unseen('Action'), row => (row.all || row.key !== undefined) && actions.remove(row), 'number'],
          ]),
        ),
      data.blocked &&
        card(
          { id: 'blocked', heading: `Blocked: ${counted(data.blocked.length, 'key')}` },
          table(data.blocked.slice(0, 50), keyId, [
            ['Key', keyButton, 'lead'],
            ['Ends', row => `in ${duration(row.endsAfter)}`, 'number'],
            [unseen('Action'), row => actions.reset('Unblock', row), 'number'],
          ]),
          data.blocked.length > 50 && h('small', 'These are the 50 that end last. Look up any other.'),
        ),
      all.problem && note('warn', 'Blocked keys cannot be listed until Redis answers.'),
      top('most-used', 'Who uses it most', all.mostUsed, 'Permits', 'allowed', 'No call has been allowed lately.'),
      top('most-refused', 'Who is refused', all.mostRefused, 'Refusals', 'refused', 'No call has been refused lately.'),
      Object.keys(all.tiers).length > 0 &&
        card(
          { id: 'tiers', heading: 'Tiers', aside: 'Since the nodes started' },
          table(Object.entries(all.tiers), ([tier]) => tier, [
            ['Tier', ([tier]) => tier],
            ['Calls', ([, counts]) => count(sum(counts)), 'number'],
            ['Refused', ([, counts]) => percent(refusals(counts), sum(counts)), 'number'],
            [unseen('Outcomes'), ([, counts]) => bar(counts), 'share'],
          ]),
        ),
      recentChanges(changes, change => change.limit === name || change.limit === '*'),
      own &&
        card(
          { id: 'settings', heading: 'Settings', half: true },
          settings(own),
          data.usedBy.map(use => h('div.note', settings(use))),
        ),
      nodes(all.nodes, LIMIT_COLUMNS, true),
    ];
  }

  return { name, path: pathOf('limits', name), view, lookup };
}
