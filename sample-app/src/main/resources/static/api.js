import { setText } from './dom.js';

const TIMEOUT_S = 10;
const POLL_EVERY_MS = 1000;

// Calls the application. Never throws: when there is no answer, the status is 0.
export async function call(path, method = 'GET', json) {
  const start = performance.now();
  try {
    const response = await fetch(path, {
      method,
      cache: 'no-store',
      headers: json ? { 'Content-Type': 'application/json' } : {},
      body: json && JSON.stringify(json),
      signal: AbortSignal.timeout(TIMEOUT_S * 1000),
    });
    const { ok, status, headers } = response;
    const body = await (headers.get('Content-Type')?.includes('json') ? response.json() : response.text());
    return { ok, status, headers, body, problem: body.detail ?? `HTTP ${status}.`, millis: performance.now() - start };
  } catch (error) {
    const problem = error.name === 'TimeoutError' ? `No answer in ${TIMEOUT_S} s.` : 'No answer.';
    return { ok: false, status: 0, headers: new Headers(), problem, millis: performance.now() - start };
  }
}

const pause = () => new Promise(resolve => setTimeout(resolve, POLL_EVERY_MS));

// Asks until the application answers, and returns the body. Until then, the note says what went wrong.
export async function load(path, what, note) {
  for (;;) {
    const reply = await call(path);
    setText(note, reply.ok ? '' : `${what} did not load. ${reply.problem} Trying again…`);
    if (reply.ok) return reply.body;
    await pause();
  }
}

// Runs a step again and again while the page is visible, and never twice at once.
export async function poll(step) {
  for (;;) {
    if (!document.hidden) await step();
    await pause();
  }
}
