import { call, fromTemplate } from './api.js';

const ALGORITHMS = [
  ['token-bucket', 'Token bucket', 'Allows a burst, then refills steadily.'],
  ['leaky-bucket', 'Leaky bucket', 'Queues a burst, and releases it evenly.'],
  ['sliding-log', 'Sliding log', 'Exactly 5 in any 5 seconds.'],
  ['sliding-window', 'Sliding window', 'An estimate of that, from two counters.'],
  ['fixed-window', 'Fixed window', 'Starts afresh every 5 seconds.'],
];
const BURST = 10;
const STREAM_EVERY_MS = 400;
const COLUMN_MS = 300;
const MAX_IN_FLIGHT = 30;

const lanes = ALGORITHMS.map(([id, title, about]) => {
  const element = fromTemplate('#lane');
  element.id = id;
  element.querySelector('h3').textContent = title;
  element.querySelector('.about').textContent = about;
  document.querySelector('#lanes').append(element);
  return { id, element, inFlight: 0, column: null, columnAt: 0 };
});

async function send(lane) {
  if (lane.inFlight >= MAX_IN_FLIGHT) return;
  lane.inFlight++;
  const reply = await call(`api/limits/${lane.id}`);
  lane.inFlight--;
  lane.element.querySelector('.headers').textContent = describe(reply);
  if (reply.ok || reply.status === 429) {
    const outcome = reply.ok ? 'allowed' : 'refused';
    lane.element.querySelector(`.counts .${outcome} b`).textContent++;
    draw(lane, outcome);
  }
}

function describe({ status, headers, problem }) {
  const lines = ['RateLimit-Policy', 'RateLimit', 'Retry-After']
    .filter(name => headers.has(name))
    .map(name => `${name}: ${headers.get(name)}`);
  return [status ? `HTTP ${status}` : problem, ...lines].join('\n');
}

// Replies that arrive together stack up in one column, which CSS moves along the track.
function draw(lane, outcome) {
  if (!lane.column || performance.now() - lane.columnAt > COLUMN_MS) {
    const column = Object.assign(document.createElement('div'), { className: 'column' });
    column.onanimationend = () => column.remove();
    lane.element.querySelector('.track').append(column);
    Object.assign(lane, { column, columnAt: performance.now() });
  }
  const mark = Object.assign(document.createElement('i'), { className: outcome });
  mark.style.setProperty('--stacked', lane.column.querySelectorAll(`.${outcome}`).length);
  lane.column.append(mark);
}

document.querySelector('#burst').onclick = () => {
  for (let i = 0; i < BURST; i++) lanes.forEach(send);
};

const streamButton = document.querySelector('#stream');
let stream = null;

function setStreaming(on) {
  clearInterval(stream);
  stream = on ? setInterval(() => lanes.forEach(send), STREAM_EVERY_MS) : null;
  streamButton.textContent = on ? 'Stop the stream' : 'Start a steady stream';
}

streamButton.onclick = () => setStreaming(stream === null);
document.addEventListener('visibilitychange', () => setStreaming(false));
