import { fromTemplate, setText } from './dom.js';

const SECONDS_SHOWN = 20;
const FIRST_REPLY_AT_MS = 300;
const reducedMotion = matchMedia('(prefers-reduced-motion)');

// Shows the last 20 seconds of replies, as one column for each second. All columns take their place from one
// clock, --now, so none can cover another.
export class Timeline {
  #track;
  #onExpiry;
  #columns = [];
  #origin = 0;

  constructor(track, onExpiry) {
    this.#track = track;
    this.#onExpiry = onExpiry;
  }

  add(outcome) {
    if (this.#columns.length === 0) {
      // Starts within a second, so that replies which are a second apart do not straddle the columns' edges.
      this.#origin = performance.now() - FIRST_REPLY_AT_MS;
      requestAnimationFrame(() => this.#move());
    }
    const second = Math.floor(this.#now());
    const column = this.#columns.at(-1)?.second === second ? this.#columns.at(-1) : this.#open(second);
    const count = column[outcome].push(performance.now());
    const bar = column.element.querySelector(`.${outcome}`);
    bar.style.setProperty('--count', count);
    setText(bar, count);
  }

  // Returns when each reply that is on show came, oldest first.
  times(outcome) {
    return this.#columns.flatMap(column => column[outcome]);
  }

  #now() {
    return (performance.now() - this.#origin) / 1000;
  }

  #open(second) {
    const column = { second, element: fromTemplate('#column'), allowed: [], refused: [] };
    column.element.style.setProperty('--second', second);
    this.#track.append(column.element);
    this.#columns.push(column);
    return column;
  }

  #move() {
    const now = this.#now();
    this.#track.style.setProperty('--now', reducedMotion.matches ? Math.floor(now) : now);
    while (this.#columns.length > 0 && now - this.#columns[0].second > SECONDS_SHOWN - 1) {
      this.#columns.shift().element.remove();
      this.#onExpiry();
    }
    if (this.#columns.length > 0) requestAnimationFrame(() => this.#move());
  }
}
