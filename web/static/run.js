// One run's matrix and its cells' panels. The markup is the HTML report's.

import * as api from './api.js';
import {actionButton, all, byId, complain, element, redraw, reportMarkup, setChildren} from './dom.js';
import {link} from './words.js';

const NEEDS_ATTENTION = '.pill.fail, .pill.error, .pill.inconclusive';

function againButton(run, cell) {
  return actionButton('Run again', async () => {
    await api.post(api.path`runs/${run}/cells/${cell}/again`);
    location.hash = link({view: 'live'});
    scrollTo(0, 0);
  }, {class: 'again'});
}

function downloads(run) {
  const list = element('div');
  const item = (route, ...text) => element('a', {href: `/api/v1/${route}`, download: true}, text);
  async function fill() {
    const {exports, files} = await api.get(api.path`runs/${run}/files`);
    setChildren(
      list, element('small', {}, 'Report'), exports.map(format => item(api.path`runs/${run}/exports/${format}`, format)),
      files.length > 0 && element('small', {}, 'Captures and logs'),
      files.map(({name, bytes}) => item(api.path`runs/${run}/files/${name}`, name, element('small', {}, `${Math.ceil(bytes / 1000)} kB`))));
  }
  const toggle = event => event.target.open && fill().catch(complain);
  return element('details', {class: 'downloads', toggle}, element('summary', {}, 'Download'), list);
}

function filter(root) {
  const [search, phone] = all('.search > *', root);
  const words = search.value.toLowerCase().split(/\s+/);
  for (const box of all('[data-phone]', root)) box.hidden = phone.value !== '' && box.dataset.phone !== phone.value;
  const show = root.querySelector('[name=show]:checked').value;
  const wanted = `td:not([hidden]) .cell${show === 'all' ? '' : `.${show}`}`;
  for (const table of all('.matrix', root)) {
    const rows = all('tbody tr', table);
    for (const row of rows) {
      const text = `${table.querySelector('h2').textContent} ${row.cells[0].textContent}`.toLowerCase();
      row.hidden = !words.every(word => text.includes(word)) || !row.querySelector(wanted);
    }
    table.hidden = rows.every(row => row.hidden);
    table.style.setProperty('--phones', all('thead [data-phone]:not([hidden])', table).length);
  }
  root.querySelector('.empty').hidden = all('.matrix', root).some(table => !table.hidden);
}

/** Gives a function that makes new markup look as the user has left the old: its filters, folds and focus. */
function remember(root) {
  const search = root.querySelector('.search');
  const chosen = all('[name=show]:checked', root).map(radio => radio.value);
  const opened = all('details', root).map(details => details.open);
  const menu = root.querySelector('.downloads');
  const focus = document.activeElement;
  return () => {
    root.querySelector('.search').replaceWith(search);
    root.querySelector('.downloads').replaceWith(menu);
    for (const radio of all('[name=show]', root)) if (chosen.includes(radio.value)) radio.checked = true;
    all('details', root).forEach((details, index) => details.toggleAttribute('open', opened[index] === true));
    const again = focus.isConnected ? focus : all('a', root).find(anchor => anchor.href === focus.href);
    if (again) again.focus({preventScroll: true});
  };
}

/** Fetches the matrix, and gives what draws it. `view` is where its cells' panels lead back to. */
export async function loadRun(run, view) {
  const markup = await api.markup(api.path`runs/${run}`);
  return root => {
    const restore = root.querySelector('.downloads') && root.dataset.run === `${run}` ? remember(root) : () => {};
    if (!redraw(root, [view, markup], () => [downloads(run), reportMarkup(markup)])) return;
    root.dataset.run = run;
    for (const anchor of all('a[href^="#c"]', root)) {
      const cell = anchor.getAttribute('href').slice(2);
      anchor.href = link({view, run, cell});
      const item = anchor.closest('.attention li');
      if (item && item.querySelector(NEEDS_ATTENTION)) item.append(againButton(run, cell));
    }
    root.querySelector('.search').hidden = false;
    root.querySelector('.filters').addEventListener('input', () => filter(root));
    restore();
    filter(root);
  };
}

let opener = null;

/** Opens the panel of the cell that the address names, or closes the one that is open. */
export async function showPanel(place) {
  const box = byId('panel');
  if (!place.cell) {
    if (box.firstChild && opener) opener.focus({preventScroll: true});
    setChildren(box);
    return;
  }
  const address = location.hash;
  const content = reportMarkup(await api.markup(api.path`runs/${place.run}/cells/${place.cell}`));
  if (address !== location.hash) return;
  const back = link(place.view === 'run' ? {view: 'run', run: place.run} : {view: 'live'});
  for (const anchor of all('a[href="#_"]', content)) anchor.href = back;
  const reason = content.querySelector('.reason');
  if (reason.querySelector(NEEDS_ATTENTION)) reason.after(againButton(place.run, place.cell));
  opener = document.activeElement;
  setChildren(box, content);
  box.querySelector('.panel').focus({preventScroll: true});
}
