import { call, load, poll } from './api.js';
import { find, setText } from './dom.js';

// The plot's origin is the town's centre, and 100 of its units are a kilometre.
const CENTRE = { lon: 5, lat: 52 };
const UNITS_PER_KM = 100;
const UNITS_PER_LAT = 111.226 * UNITS_PER_KM;
const UNITS_PER_LON = UNITS_PER_LAT * Math.cos((CENTRE.lat * Math.PI) / 180);
const STEPS = { ArrowLeft: [-20, 0], ArrowRight: [20, 0], ArrowUp: [0, -20], ArrowDown: [0, 20] };

const plot = find('#plot');
const radius = find('#radius');
const markers = new Map();
let here = { x: 0, y: 0 };
let searching = false;
let failed = false;

function query() {
  const lon = CENTRE.lon + here.x / UNITS_PER_LON;
  const lat = CENTRE.lat - here.y / UNITS_PER_LAT;
  return `api/shops/near?${new URLSearchParams({ lon, lat, km: radius.value })}`;
}

// One search runs at a time. If the point or the radius changes meanwhile, another follows.
async function search() {
  find('#here').setAttribute('transform', `translate(${here.x} ${here.y})`);
  find('#reach').setAttribute('r', radius.value * UNITS_PER_KM);
  setText(find('#radius-text'), Number(radius.value).toFixed(1));
  if (searching) return;

  searching = true;
  find('#results').ariaBusy = true;
  setText(find('#geo-note'), 'Searching…');
  let asked, reply;
  do {
    asked = query();
    reply = await call(asked);
  } while (asked !== query());
  failed = !reply.ok;
  show(reply);
  find('#results').ariaBusy = false;
  searching = false;
}

function show(reply) {
  const hits = reply.ok ? reply.body : [];
  markers.forEach((marker, name) => {
    const rank = hits.findIndex(hit => hit.name === name) + 1;
    marker.classList.toggle('found', rank > 0);
    marker.querySelector('circle').setAttribute('r', rank ? 15 : 6);
    marker.querySelector('text').textContent = rank || '';
    if (rank) marker.parentNode.append(marker);
  });
  find('#nearby').replaceChildren(
    ...hits.map(hit => {
      const item = Object.assign(document.createElement('li'), { textContent: hit.name });
      item.append(Object.assign(document.createElement('span'), { textContent: `${hit.km.toFixed(2)} km` }));
      return item;
    }),
  );
  setText(find('#geo-note'), !reply.ok ? reply.problem : hits.length ? '' : 'No shop is that close. Widen the radius.');
}

function moveTo(x, y) {
  const { width, height } = plot.viewBox.baseVal;
  const clamp = (value, bound) => Math.max(-bound, Math.min(bound, value));
  here = { x: clamp(x, width / 2), y: clamp(y, height / 2) };
  search();
}

plot.onclick = event => {
  const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(plot.getScreenCTM().inverse());
  moveTo(x, y);
};
plot.onkeydown = event => {
  const step = STEPS[event.key];
  if (!step) return;
  event.preventDefault();
  moveTo(here.x + step[0], here.y + step[1]);
};
radius.oninput = search;

const shops = await load('api/shops', 'The shops', find('#map-note'));
const create = tag => document.createElementNS(plot.namespaceURI, tag);
for (const { name, lon, lat } of shops) {
  const marker = create('g');
  marker.setAttribute(
    'transform',
    `translate(${(lon - CENTRE.lon) * UNITS_PER_LON} ${(CENTRE.lat - lat) * UNITS_PER_LAT})`,
  );
  marker.append(Object.assign(create('title'), { textContent: name }), create('circle'), create('text'));
  find('#shops').append(marker);
  markers.set(name, marker);
}
search();
poll(() => failed && document.body.dataset.redis === 'up' && search());
