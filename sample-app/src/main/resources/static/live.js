import { call, poll } from './api.js';
import { find, setText } from './dom.js';
import { Lane, streamWith } from './lane.js';

const STREAM_EVERY_MS = 250;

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

// Every route answers with the limit's state. An answer that a later one has overtaken is not shown.
async function request(path, method) {
  const number = ++asked;
  const reply = await call(path, method);
  if (reply.ok && number > shown) {
    shown = number;
    show(reply.body);
  }
  return reply;
}

function show({ perSecond, bannedForSeconds }) {
  document.querySelectorAll('[data-per-second]').forEach(button =>
    button.setAttribute('aria-pressed', Number(button.dataset.perSecond) === perSecond));
  find('#live-state').classList.toggle('banned', bannedForSeconds > 0);
  setText(find('#live-state [role=status]'), bannedForSeconds ? 'You are banned.' : `You may call ${perSecond}/s.`);
  setText(find('#ban-left'), bannedForSeconds ? `${bannedForSeconds} s left.` : '');
}

for (const button of document.querySelectorAll('#live [data-path]')) {
  button.onclick = async () => {
    setText(find('#live-note'), 'Changing…');
    const reply = await request(button.dataset.path, button.dataset.method);
    setText(find('#live-note'), reply.ok ? '' : reply.problem);
  };
}
poll(() => request('api/live'));
