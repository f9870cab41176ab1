// What the pages are made of.
import { h } from './dom.js';
import { count, counted, duration, isSecret, kebab, keyText, percent, refusals, sum } from './format.js';

export const link = (kind, name) => h('a', { href: `#/${kind}/${encodeURIComponent(name)}` }, h('bdi', name));

export const chip = (text, tone) => [' ', h('span.chip', { class: tone }, text)];

export const note = (tone, ...text) => h('p.note', { class: tone }, text);

export const title = (text, chips, buttons) =>
  h('div.heading', h('div', h('h1', { tabindex: -1 }, h('bdi', text), chips)), buttons && h('div.buttons', buttons));

export function card({ id, heading, aside, half }, ...content) {
  return h(
    'section',
    { id, 'data-id': id, tabindex: -1, class: half ? 'half' : '', 'aria-labelledby': `${id}-heading` },
    h('div.heading', h('h2', { id: `${id}-heading` }, heading), typeof aside === 'string' ? h('small', aside) : aside),
    content,
  );
}

export const tiles = (...all) =>
  h(
    'dl.tiles',
    all.map(({ label, figure, about, tone }) =>
      h('div', { 'data-id': label }, h('dt', label), h('dd.figure', { class: tone }, figure), h('dd', about)),
    ),
  );

// Takes pairs of a label and a value, and leaves out those with no value.
export const facts = pairs =>
  h(
    'dl.facts',
    pairs
      .filter(([, value]) => value !== undefined && value.length !== 0)
      .map(([label, value]) =>
        h('div', { class: Array.isArray(value) || value.length > 15 ? 'long' : '' }, h('dt', label), h('dd', value)),
      ),
  );

// Each column is its heading, a function from a row to its cell, and any classes. On a phone a wide one is
// left out, and a lead one has a line to itself.
export function table(rows, idOf, columns, ifEmpty) {
  if (!rows?.length) return h('p.muted', ifEmpty);
  return h(
    'table',
    h(
      'thead',
      h(
        'tr',
        columns.map(([heading, , classes]) => h('th', { scope: 'col', class: classes }, heading)),
      ),
    ),
    h(
      'tbody',
      rows.map(row =>
        h(
          'tr',
          { 'data-id': idOf(row) },
          columns.map(([, cell, classes]) => h('td', { class: classes }, cell(row))),
        ),
      ),
    ),
  );
}

export const unseen = text => h('span.unseen', text);

// Draws counts side by side, each in the colour of its name.
export function bar(counts, whole = sum(counts)) {
  let start = 0;
  return h(
    'svg.bar',
    { 'aria-hidden': true },
    Object.entries(counts).map(([name, part]) => {
      const width = whole ? (100 * part) / whole : 0;
      start += width;
      return h('rect', { class: name, x: `${start - width}%`, width: `${width}%`, height: '100%' });
    }),
  );
}

export const key = encoded =>
  isSecret(encoded)
    ? h('span.muted', 'secret ', h('code', encoded.slice(1)))
    : h('bdi.key', { title: encoded }, keyText(encoded));

// Takes anything with a key, with all, or with neither for the calls that have no key.
export const whose = entry =>
  entry.all ? 'Every key' : entry.key === undefined ? 'Calls with no key' : key(entry.key);

export const field = (label, name, attributes) =>
  h(
    'label',
    { 'data-id': name },
    label,
    h('input', { name, autocomplete: 'off', autocapitalize: 'off', spellcheck: 'false', dir: 'auto', ...attributes }),
  );

const isOff = value => value === 'PT0S' || value === 0 || value.length === 0 || JSON.stringify(value) === '{}';

// Lists the settings that are on, under the names that properties have.
export function settings(all, formats = {}) {
  const text = value =>
    typeof value !== 'object'
      ? String(typeof value === 'string' ? duration(value) : value)
      : Array.isArray(value)
        ? value.join(', ')
        : Object.entries(value)
            .map(([name, part]) => `${name} ${typeof part === 'object' ? `(${text(part)})` : text(part)}`)
            .join(', ');
  return facts(
    Object.entries(all)
      .filter(([, value]) => !isOff(value))
      .map(([name, value]) => [kebab(name), (formats[name] ?? text)(value)]),
  );
}

const calls = minute => minute.allowed + minute.shadow + minute.degradedAllowed + refusals(minute);
const reads = ({ localHits, redisHits, misses }) => localHits + redisHits + misses;
const lately = cell => node => (node.answering ? cell(node.lastMinute) : '');

export const LIMIT_COLUMNS = [
  ['Calls/min', lately(minute => count(calls(minute))), 'number'],
  ['Refused', lately(minute => percent(refusals(minute), calls(minute))), 'number wide'],
];
export const CACHE_COLUMNS = [
  ['Reads/min', lately(minute => count(reads(minute))), 'number'],
  ['Hits', lately(minute => percent(minute.localHits + minute.redisHits, reads(minute))), 'number wide'],
];

function troublesOf(node) {
  if (!node.answering) return chip(`silent for ${duration(node.silentFor)}`, 'bad');
  return [
    !node.channelConnected && chip('hears no invalidations', 'warn'),
    node.pendingInvalidations > 0 && chip(`${counted(node.pendingInvalidations, 'invalidation')} pending`, 'warn'),
  ];
}

// Behind a load balancer any node may answer, so the order does not depend on which did.
export const nodes = (all, columns, half) =>
  card(
    { id: 'nodes', heading: 'Nodes', half },
    table(
      all.toSorted((a, b) => a.name.localeCompare(b.name)),
      node => node.name,
      [
        ['Node', node => [h('bdi', node.name), troublesOf(node)]],
        ['Up for', node => node.uptime && duration(node.uptime), 'number wide'],
        ...columns,
      ],
    ),
  );
