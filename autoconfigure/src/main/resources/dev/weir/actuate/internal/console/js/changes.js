import { h } from './dom.js';
import { time } from './format.js';
import { card, chip, key, link, table, title } from './parts.js';

const VERBS = {
  override: 'Overrode',
  'remove-override': 'Removed the override of',
  block: 'Blocked',
  reset: 'Reset',
  invalidate: 'Invalidated',
  clear: 'Cleared',
};
const OUTCOMES = { unknown: 'outcome unknown', pending: 'waited for Redis' };
const BRIEF_ROWS = 5;

function target({ limit, cache, tag, table: tableName }) {
  if (limit === '*' || cache === '*') return limit ? 'all limits' : 'all caches';
  if (limit ?? cache) return limit ? link('limits', limit) : link('caches', cache);
  return tag ? ['the tag ', key(tag)] : ['the table ', h('bdi.key', tableName)];
}

const rows = (changes, ifEmpty) =>
  table(
    changes,
    change => JSON.stringify(change),
    [
      ['When', change => h('time', { datetime: change.time, title: change.time }, time(change.time))],
      [
        'What',
        change => [
          VERBS[change.action],
          ' ',
          !change.all && [change.key === undefined ? 'calls with no key' : key(change.key), ' in '],
          target(change),
          change.detail && h('span.muted', ' · ', h('bdi', change.detail)),
          change.outcome !== 'done' && chip(OUTCOMES[change.outcome], 'warn'),
        ],
        'lead',
      ],
      ['By', change => [h('bdi', change.author), change.byCode && chip('code')]],
      ['Node', change => h('bdi.muted', change.node), 'wide'],
    ],
    ifEmpty,
  );

export const recentChanges = (changes, isAbout = () => true) =>
  card(
    { id: 'changes', heading: 'Recent changes', aside: h('a', { href: '#/changes' }, 'All changes') },
    rows(changes.filter(isAbout).slice(0, BRIEF_ROWS), 'Nothing has been changed lately.'),
  );

export const changesPage = () => ({
  name: 'Changes',
  path: '',
  view: (_, changes) => [
    title('Changes'),
    card(
      { id: 'by-operators', heading: 'Through the endpoint', aside: 'The latest 100' },
      rows(
        changes.filter(change => !change.byCode),
        'No operator has changed anything lately.',
      ),
    ),
    card(
      { id: 'by-code', heading: 'By the application', aside: 'The latest 20 of each action' },
      rows(
        changes.filter(change => change.byCode),
        'Its code has made no override, block, reset or clear lately.',
      ),
    ),
  ],
});
