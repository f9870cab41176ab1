// Picks the page by the address, and keeps it live. A page has a name, the path that it polls, and a view of the reply.
import { read } from './api.js';
import { cachePage } from './cache.js';
import { changesPage } from './changes.js';
import { find, h, show } from './dom.js';
import { limitPage } from './limit.js';
import { memoryPage } from './memory.js';
import { overviewPage } from './overview.js';
import { note, title } from './parts.js';
import { showStatus } from './status.js';

const POLL_EVERY_MS = 2000;
const PAGES = new Map([
  ['limits', limitPage],
  ['caches', cachePage],
  ['changes', changesPage],
  ['memory', memoryPage],
]);
const TABS = [
  ['Overview', overviewPage, '#/'],
  ['Changes', changesPage, '#/changes'],
  ['Memory', memoryPage, '#/memory'],
];

let maker;
let page;
let latest;
let changes = [];
let failure;
let asked = 0;
let timer;

function draw() {
  const { body, problem, at } = latest ?? {};
  show(
    find('nav'),
    TABS.map(([name, tab, href]) => h('a', { href, 'aria-current': tab === maker && 'page' }, name)),
  );
  showStatus(body?.allNodes, failure, at);
  find('main').classList.toggle('stale', Boolean(failure));
  show(
    find('main'),
    body?.allNodes
      ? page.view(body, changes)
      : [title(page.name), latest ? note('warn', h('bdi', problem)) : !failure && h('p.muted', 'Asking the nodes…')],
  );
}

// An answer that a later request has overtaken is dropped.
async function poll() {
  clearTimeout(timer);
  const number = ++asked;
  const [reply, changed] = await Promise.all([read(page.path), read('/changes')]);
  if (number !== asked) return;
  const answered = reply.ok || (reply.status === 404 && reply.isWeirs);
  failure = answered ? undefined : reply.problem;
  if (answered) {
    const problem = reply.ok ? 'weir.enabled is false, so there are no limits or caches.' : reply.problem;
    latest = { body: reply.body, problem, at: new Date().toISOString() };
  }
  if (changed.ok) changes = changed.body.changes;
  timer = setTimeout(() => document.hidden || poll(), POLL_EVERY_MS);
  draw();
}

function open() {
  const [, kind, name = ''] = location.hash.split('/');
  maker = PAGES.get(kind) ?? overviewPage;
  const before = page;
  page = maker(new URLSearchParams(`name=${name}`).get('name'));
  if (page.path !== before?.path) latest = undefined;
  document.title = `${page.name} · ${find('#prefix').textContent}`;
  find('main').replaceChildren();
  draw();
  poll();
}

window.addEventListener('hashchange', () => {
  open();
  scrollTo(0, 0);
  find('h1').focus();
});
document.addEventListener('visibilitychange', () => document.hidden || poll());
document.addEventListener('redraw', draw);
document.addEventListener('changed', () => {
  poll();
  page.lookup?.again();
});
open();
