// The list of runs, and two runs side by side.

import * as api from './api.js';
import {chooser, element, emptyNote, redraw, reportMarkup} from './dom.js';
import {VERDICTS, counted, link, moment, roughly, ticks} from './words.js';

const PLOTTED_RUNS = 60;
const TESTED = VERDICTS.filter(verdict => verdict !== 'skipped');

const cellCount = run => TESTED.reduce((sum, verdict) => sum + run.verdicts[verdict], 0);
const verdictsOf = run => TESTED.filter(verdict => run.verdicts[verdict] > 0);
const runLink = run => link({view: 'run', run: run.id});

function verdictPlot(runs) {
  const marks = ticks(Math.max(5, ...runs.map(cellCount)));
  const share = count => 100 * count / marks[marks.length - 1];
  const columns = runs.map((run, index) => {
    const title = `Run ${run.id}: ${verdictsOf(run).map(verdict => `${run.verdicts[verdict]} ${verdict}`).join(', ')}`;
    return element('a', {href: runLink(run), title, 'aria-label': title},
      verdictsOf(run).map(verdict => element('b', {class: verdict, style: `height:${share(run.verdicts[verdict])}%`})),
      (runs.length - 1 - index) % Math.ceil(runs.length / 12) === 0 && element('i', {}, run.id));
  });
  return element('figure', {class: 'card columns'},
    element('h3', {}, 'Cells by verdict ', element('small', {}, 'for each run, the newest last')),
    element('div', {}, marks.map(mark => element('u', {style: `bottom:${share(mark)}%`}, element('i', {}, mark))), columns),
    element('figcaption', {class: 'legend'}, TESTED.map(verdict => element('span', {class: verdict}, verdict))));
}

function runRow(run) {
  const notes = [run.simulated && 'simulated', run.status !== 'finished' && run.status].filter(Boolean);
  return element('li', {},
    element('a', {href: runLink(run)}, `Run ${run.id}`),
    element('p', {}, run.label && element('b', {}, run.label, ' '), run.plans.join(', '), ' ',
      notes.map(note => element('em', {class: 'badge'}, note))),
    element('p', {class: 'counts'}, verdictsOf(run).map(verdict => element('b', {class: `pill ${verdict}`}, `${run.verdicts[verdict]} ${verdict}`))),
    element('small', {}, `${run.rig} · ${moment(run.started)}`,
      run.ended && ` · ${roughly((new Date(run.ended) - new Date(run.started)) / 1000)}`));
}

/** `runs` has the newest first. */
function compareForm(runs, before, after) {
  const choices = runs.map(run => [run.id, `Run ${run.id} · ${run.label || run.plans.join(', ')}`]);
  const lists = [chooser('Earlier run', choices, before), chooser('Later run', choices, after)];
  function click() {
    location.hash = link({view: 'compare', before: lists[0].value, after: lists[1].value});
  }
  return element('div', {class: 'tools'}, lists[0], '→', lists[1], element('button', {type: 'button', click}, 'Compare'));
}

export async function loadHistory(place) {
  const last = Number(place.last) || 50;
  const {runs} = await api.get(api.path`runs?last=${last}`);
  const newest = [...runs].reverse();
  return root => redraw(root, ['history', runs], () => runs.length === 0 ? emptyNote('There are no runs yet.') : [
    element('div', {class: 'heading'}, element('h1', {}, 'History ', element('small', {}, `the last ${counted(runs.length, 'run')}`)),
      runs.length > 1 && compareForm(newest, newest[1].id, newest[0].id)),
    verdictPlot(runs.slice(-PLOTTED_RUNS)),
    element('ol', {class: 'runs'}, newest.map(runRow)),
    runs.length === last && last < 1000 && emptyNote(element('a', {href: link({view: 'history', last: 1000})}, 'Show older runs')),
  ]);
}

export async function loadComparison({before, after}) {
  const [{runs}, markup] = await Promise.all([api.get('runs?last=1000'), api.markup(api.path`runs/${before}/compare/${after}`)]);
  return root => redraw(root, ['compare', markup], () => [compareForm(runs.reverse(), before, after), reportMarkup(markup)]);
}
