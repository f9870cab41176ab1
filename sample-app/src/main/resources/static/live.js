import { call, poll } from './api.js';
import { find, setText } from './dom.js';
import { Lane, streamWith } from './lane.js';

const STREAM_EVERY_MS = 250;
const COUNTDOWN_EVERY_MS = 200;
const ERROR_SHOWN_MS = 3000;

const lane = new Lane({
  id: 'live-lane',
  path: 'api/live/call',
  title: 'Your calls',
  about: 'A token bucket, with a ban.',
  snippet: '@RateLimited(name = "live", key = "#request.remoteAddr")',
});
find('#live-lanes').append(lane.element);
streamWith(find('#live-stream'), STREAM_EVERY_MS, [lane]);

let asked = 0;
let shown = 0;
let state;
let failedAt = Infinity;

// Every route answers with the limit's state. An answer that a later one has overtaken is not shown.
async function request(path, method) {
  const number = ++asked;
  const reply = await call(path, method);
  if (reply.ok && number > shown) {
    shown = number;
    state = { perSecond: reply.body.perSecond, bannedUntil: performance.now() + 1000 * reply.body.bannedForSeconds };
    show(state);
  }
  return reply;
}

// A ban runs down by the page's clock, so it also does while the application gives no answer.
function show({ perSecond, bannedUntil }) {
  const bannedForSeconds = Math.max(0, Math.ceil((bannedUntil - performance.now()) / 1000));
  document
    .querySelectorAll('[data-per-second]')
    .forEach(button => button.setAttribute('aria-pressed', Number(button.dataset.perSecond) === perSecond));
  find('#live-state').classList.toggle('banned', bannedForSeconds > 0);
  setText(find('#live-state [role=status]'), bannedForSeconds ? 'You are banned.' : `You may call ${perSecond}/s.`);
  setText(find('#ban-left'), bannedForSeconds ? `${bannedForSeconds} s left.` : '');
}

for (const button of document.querySelectorAll('#live [data-path]')) {
  button.onclick = async () => {
    failedAt = Infinity;
    setText(find('#live-note'), 'Changing…');
    const reply = await request(button.dataset.path, button.dataset.method);
    setText(find('#live-note'), reply.ok ? '' : reply.problem);
    failedAt = reply.ok ? Infinity : performance.now();
  };
}
setInterval(() => state && show(state), COUNTDOWN_EVERY_MS);

// An error stays until it could be read, and the state beside it is Redis's own again.
poll(async () => {
  const { ok } = await request('api/live');
  if (ok && document.body.dataset.redis !== 'down' && performance.now() - failedAt >= ERROR_SHOWN_MS)
    setText(find('#live-note'), '');
});
