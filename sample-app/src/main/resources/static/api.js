// Calls the application. Never throws: when there is no answer, the status is 0 and the page says so.
export async function call(path, method = 'GET', json) {
  const start = performance.now();
  const offline = document.querySelector('#offline');
  try {
    const response = await fetch(path, {
      method,
      cache: 'no-store',
      headers: json ? { 'Content-Type': 'application/json' } : {},
      body: json && JSON.stringify(json),
    });
    const { ok, status, headers } = response;
    const body = await (headers.get('Content-Type')?.includes('json') ? response.json() : response.text());
    offline.hidden = true;
    return { ok, status, headers, body, problem: body.detail ?? `HTTP ${status}`, millis: performance.now() - start };
  } catch {
    offline.hidden = false;
    return { ok: false, status: 0, headers: new Headers(), problem: 'No answer.', millis: performance.now() - start };
  }
}

export function fromTemplate(selector) {
  return document.querySelector(selector).content.firstElementChild.cloneNode(true);
}
