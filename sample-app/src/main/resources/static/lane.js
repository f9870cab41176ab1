import { call } from './api.js';
import { fromTemplate, setText } from './dom.js';
import { Timeline } from './timeline.js';

const MAX_WAITING = 50;

// Calls one limited endpoint, and shows the replies.
export class Lane {
  element = fromTemplate('#lane');
  #timeline = new Timeline(this.element.querySelector('.track'), () => this.#showCounts());
  #waiting = 0;
  #path;
  #explain;

  // explain gets the times of the allowed calls, and returns a remark on them.
  constructor({ id, path, title, about, snippet, explain = () => '' }) {
    this.#path = path;
    this.#explain = explain;
    this.element.id = id;
    this.#show('h3', title);
    this.#show('.about', about);
    this.#show('.snippet', snippet);
  }

  async send() {
    if (this.#waiting >= MAX_WAITING) {
      this.#show('.headers', `Not sent: ${MAX_WAITING} calls are waiting already.`);
      return;
    }
    this.#waiting++;
    this.#showCounts();
    const reply = await call(this.#path);
    this.#waiting--;
    this.#show('.headers', describe(reply));
    if (reply.ok || reply.status === 429) this.#timeline.add(reply.ok ? 'allowed' : 'refused');
    this.#showCounts();
  }

  #showCounts() {
    const allowed = this.#timeline.times('allowed');
    this.#show('.counts .allowed b', allowed.length);
    this.#show('.counts .refused b', this.#timeline.times('refused').length);
    this.#show('.waiting', this.#waiting ? `${this.#waiting} waiting` : '');
    this.#show('.why', this.#explain(allowed));
  }

  #show(selector, text) {
    setText(this.element.querySelector(selector), text);
  }
}

function describe({ status, headers, problem }) {
  const lines = ['RateLimit-Policy', 'RateLimit', 'Retry-After']
    .filter(name => headers.has(name))
    .map(name => `${name}: ${headers.get(name)}`);
  return [status ? `HTTP ${status}` : problem, ...lines].join('\n');
}

// Makes a button start and stop a steady stream of calls. The stream also stops when the page is hidden.
export function streamWith(button, everyMs, lanes) {
  const startLabel = button.textContent;
  let timer = null;
  const setStreaming = on => {
    clearInterval(timer);
    timer = on ? setInterval(() => lanes.forEach(lane => lane.send()), everyMs) : null;
    button.textContent = on ? 'Stop the stream' : startLabel;
  };
  button.onclick = () => setStreaming(timer === null);
  document.addEventListener('visibilitychange', () => setStreaming(false));
}
