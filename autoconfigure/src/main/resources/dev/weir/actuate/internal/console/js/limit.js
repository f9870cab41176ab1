import { actionButton, whyReadOnly } from './actions.js';
import { pathOf } from './api.js';
import { recentChanges } from './changes.js';
import { chart, LIMIT_SERIES } from './chart.js';
import { h } from './dom.js';
import { count, counted, duration, percent, sum, typed } from './format.js';
import { Lookup } from './lookup.js';
import { limitChips } from './overview.js';
import { bar, card, facts, field, LIMIT_COLUMNS, nodes, note, settings, table, tiles, title, unseen, whose } from './parts.js';

const TOP_KEYS = 'In the last 5 to 10 minutes';

// Each action takes who it is for, as the endpoint lists that, and perhaps the key as it was typed.
function actionsOf(name, limit, stated) {
  const path = pathOf('limits', name);
  const about = (verb, who) => () => [`${verb} `, h('bdi', name), ' for ', who.key === undefined ? whose(who).toLowerCase() : whose(who)];
  return {
    override: (who, key = who.key) => actionButton(who.all ? 'Override for all' : 'Override', {
      label: 'Override',
      heading: about('Override', who),
      effect: () => 'It replaces the settings on all nodes until it expires. A rate of 0/s refuses every call.',
      fields: () => [
        field('Rate, such as 100/1m', 'rate', { required: !limit.concurrent, placeholder: limit.rate }),
        limit.concurrent !== undefined && field('Calls at once', 'concurrent', { placeholder: limit.concurrent }),
        field('Expires after', 'ttl', { required: true, value: '30m' }),
      ],
      request: given => ['POST', `${path}/override`, { ...given, key, all: who.all }],
    }),
    remove: who => actionButton('Remove', {
      label: 'Remove',
      heading: about('Remove the override of', who),
      effect: () => 'The settings apply again, on all nodes.',
      request: () => ['DELETE', `${path}/override`, { key: who.key, all: who.all }],
    }),
    block: (who, key = who.key) => actionButton('Block', {
      label: 'Block',
      isHarsh: true,
      heading: about('Block', who),
      effect: () => 'All nodes refuse these calls until the block ends.',
      fields: () => field('Block for', 'duration', { required: true, value: '1h' }),
      request: given => ['POST', `${path}/block`, { ...given, ...stated(), key, shared: who.key === undefined || undefined }],
    }),
    reset: (text, who, key = who.key) => actionButton(text, {
      label: text,
      heading: about('Reset', who),
      effect: () => 'It gets a full budget in every tier, and any block is lifted.',
      request: () => ['DELETE', path, { ...stated(), key }],
    }),
  };
}

function verdictOf(budget) {
  if (budget.blocked) return ['bad', 'is blocked'];
  return budget.allowed ? ['good', 'would be allowed now'] : ['bad', 'would be refused now'];
}

const leftOf = budget => budget.limit === undefined ? 'unlimited' : `${count(budget.remaining)} of ${count(budget.limit)}`;

function describe(peek, typedKey, actions) {
  if (!peek) return note('warn', 'Only code knows the rate of this limit, so give it too.');
  const [tone, verdict] = verdictOf(peek);
  const asText = peek.asText && verdictOf(peek.asText);
  return [
    note(tone, whose(peek), peek.asText ? ' as a number or UUID ' : ' ', h('b', verdict), '.', peek.degraded && ' Redis is unavailable, so that is one node’s own answer.'),
    asText && note(asText[0], whose(peek), ' as text ', h('b', asText[1]), `, with ${leftOf(peek.asText)} left. An action applies to both.`),
    facts([
      [Object.keys(peek.tiers ?? {}).length ? 'Left if on no tier' : 'Permits left', leftOf(peek)],
      ['Full again in', peek.resetAfter === 'PT0S' ? undefined : peek.resetAfter && duration(peek.resetAfter)],
      ['Retry in', peek.retryAfter && duration(peek.retryAfter)],
      ['More calls at once', peek.concurrentRemaining],
      ...Object.entries(peek.tiers ?? {}).map(([tier, budget]) => [`Left if on ${tier}`, leftOf(budget)]),
    ]),
    h('div.buttons', peek.key !== undefined && actions.override(peek, typedKey), actions.block(peek, typedKey), actions.reset(peek.blocked ? 'Unblock' : 'Reset', peek, typedKey)),
  ];
}

function summaryTiles({ counts, lastMinute }) {
  return tiles(
    { label: 'Calls', figure: count(sum(lastMinute)), about: 'in the last minute' },
    { label: 'Refused', figure: percent(lastMinute.refused, sum(lastMinute)), about: `${count(lastMinute.refused)} in the last minute${lastMinute.shadow ? `, and ${count(lastMinute.shadow)} in shadow` : ''}` },
    { label: 'Permits spent', figure: count(counts.permits), about: 'since the nodes started' },
    {
      label: 'Waiting', figure: count(counts.waiting),
      about: [counts.waits ? `${duration(counts.waitMillis / counts.waits / 1000)} a wait` : 'No call has waited', counts.inProgress > 0 && `; ${counted(counts.inProgress, 'call')} in progress`],
    });
}

export function limitPage(name) {
  const lookup = new Lookup(pathOf('limits', name));
  const stated = () => ({ rate: lookup.value('rate'), algorithm: lookup.value('algorithm') });
  const keyId = entry => entry.all ? '*' : entry.key ?? '';

  function view(data, changes) {
    const all = data.allNodes;
    const own = data.settings;
    const actions = own && actionsOf(name, own, stated);
    const keyButton = entry => !own || entry.all ? whose(entry)
      : h('button.plain', { onclick: () => lookup.ask({ key: entry.key && typed(entry.key) }) }, whose(entry));
    const top = (id, heading, rows, unit, tone, ifEmpty) => card({ id, heading, aside: TOP_KEYS, half: true }, table(rows, keyId, [
      ['Key', keyButton],
      [unit, row => count(row[unit.toLowerCase()]), 'number'],
      [unseen('Beside the first'), row => bar({ [tone]: row[unit.toLowerCase()] }, rows[0][unit.toLowerCase()]), 'share'],
    ], ifEmpty));
    const rateIsInCode = own && ((!own.rate && !own.concurrent) || data.usedBy.some(use => use.tier));
    return [
      title(name, limitChips(data), actions?.override({ all: true })),
      whyReadOnly && note('', whyReadOnly),
      !own && note('warn', 'Only other nodes have used this limit, so its settings and actions are there.'),
      summaryTiles(all),
      chart({ id: 'calls', heading: 'Calls', half: true }, all.history, LIMIT_SERIES),
      own && lookup.view('Look up a key',
        [field('Key', 'key'), rateIsInCode && [field('Rate, if code sets it', 'rate'), field('Algorithm, if code sets it', 'algorithm')]],
        'It charges nothing. Leave the key empty for the calls that have none, and put text in double quotes to take it exactly.',
        (peek, asked) => describe(peek, asked.key, actions)),
      data.overrides && card({ id: 'overrides', heading: 'Overrides in force' }, table(data.overrides, keyId, [
        ['For', keyButton, 'lead'],
        ['Terms', ({ rate, capacity, algorithm, zone, concurrent }) => [rate, capacity && `capacity ${capacity}`, algorithm, zone, concurrent !== undefined && `${concurrent} at once`].filter(Boolean).join(', ')],
        ['Expires', row => `in ${duration(row.expiresAfter)}`, 'number'],
        [unseen('Action'), row => (row.all || row.key !== undefined) && actions.remove(row), 'number'],
      ])),
      top('most-used', 'Who uses it most', all.mostUsed, 'Permits', 'allowed', 'No call has been allowed lately.'),
      top('most-refused', 'Who is refused', all.mostRefused, 'Refusals', 'refused', 'No call has been refused lately.'),
      data.blocked && card({ id: 'blocked', heading: `Blocked: ${counted(data.blocked.length, 'key')}` }, table(data.blocked.slice(0, 50), keyId, [
        ['Key', keyButton, 'lead'],
        ['Ends', row => `in ${duration(row.endsAfter)}`, 'number'],
        [unseen('Action'), row => actions.reset('Unblock', row), 'number'],
      ]), data.blocked.length > 50 && h('small', 'These are the 50 that end last. Look up any other.')),
      Object.keys(all.tiers).length > 0 && card({ id: 'tiers', heading: 'Tiers', aside: 'Since the nodes started' }, table(Object.entries(all.tiers), ([tier]) => tier, [
        ['Tier', ([tier]) => tier],
        ['Calls', ([, counts]) => count(sum(counts)), 'number'],
        ['Refused', ([, counts]) => percent(counts.refused, sum(counts)), 'number'],
        [unseen('Outcomes'), ([, counts]) => bar(counts), 'share'],
      ])),
      recentChanges(changes, change => change.limit === name || change.limit === '*'),
      own && card({ id: 'settings', heading: 'Settings', half: true }, settings(own), data.usedBy.map(use => h('div.note', settings(use)))),
      nodes(all.nodes, LIMIT_COLUMNS, true),
    ];
  }

  return { name, path: pathOf('limits', name), view, lookup };
}
