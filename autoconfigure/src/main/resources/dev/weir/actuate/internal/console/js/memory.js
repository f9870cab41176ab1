import { read } from './api.js';
import { h, redraw } from './dom.js';
import { count, size } from './format.js';
import { bar, card, link, note, table, title, unseen } from './parts.js';

function ownersOf(report) {
  const named = (kind, label) =>
    Object.entries(report[kind]).map(([name, use]) => ({
      ...use,
      label,
      id: `${kind} ${name}`,
      name: kind === 'geoIndexes' ? name : link(kind, name),
    }));
  return [
    ...named('caches', 'Cache'),
    ...named('limits', 'Limit'),
    ...named('geoIndexes', 'Geo index'),
    { ...report.cacheVersions, id: 'versions', name: 'Versions of tags, scopes and tables' },
    { ...report.other, id: 'other', name: 'Other keys' },
  ]
    .filter(owner => owner.keys > 0)
    .sort((a, b) => b.bytes - a.bytes);
}

const results = report => [
  !report.complete && note('warn', 'Time ran out, so these figures cover only the keys that were seen.'),
  card(
    { id: 'owners', heading: `${size(report.bytes)} in ${count(report.keys)} keys`, half: true },
    table(
      ownersOf(report),
      owner => owner.id,
      [
        ['Owner', owner => [owner.name, ' ', h('small', owner.label)]],
        ['Keys', owner => count(owner.keys), 'number'],
        ['Size', owner => size(owner.bytes), 'number'],
        [unseen('Share'), owner => bar({ good: owner.bytes }, report.bytes), 'share wide'],
      ],
      'Redis has no key of this application.',
    ),
  ),
  card(
    { id: 'largest', heading: 'Largest keys', half: true },
    table(
      report.largest,
      big => big.key,
      [
        ['Key', big => h('code', big.key)],
        ['Size', big => size(big.bytes), 'number'],
      ],
      'There are none.',
    ),
  ),
];

export function memoryPage() {
  let reply;
  let measuring = false;

  async function measure() {
    if (measuring) return;
    measuring = true;
    redraw();
    reply = await read('/memory');
    measuring = false;
    redraw();
  }

  return {
    name: 'Memory',
    path: '',
    view: () => [
      title(
        'Memory in Redis',
        [],
        h('button.solid', { onclick: measure, 'aria-disabled': measuring }, measuring ? 'Measuring…' : 'Measure'),
      ),
      !reply
        ? note('', 'Measuring scans this application’s keys on every primary, for 5 seconds at most.')
        : reply.ok
          ? results(reply.body)
          : note('bad', reply.problem),
    ],
  };
}
