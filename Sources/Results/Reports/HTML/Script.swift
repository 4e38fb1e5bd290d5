extension Markup {
  /// Adds the search, the choice of phone, and Escape. The page reads well without it.
  static let script: Markup = """
    const all = (selector, root = document) => [...root.querySelectorAll(selector)];
    const [search, phone] = all('.search > *');
    search.parentNode.hidden = false;

    function filter() {
      const words = search.value.toLowerCase().split(/\\s+/);
      const show = all('[name=show]:checked')[0].value;
      const wanted = 'td:not([hidden]) .cell' + (show === 'all' ? '' : '.' + show);
      for (const box of all('[data-phone]')) box.hidden = phone.value !== '' && box.dataset.phone !== phone.value;
      for (const table of all('.matrix')) {
        const rows = all('tbody tr', table);
        for (const row of rows) {
          const text = (table.querySelector('h2').textContent + ' ' + row.cells[0].textContent).toLowerCase();
          row.hidden = !words.every(word => text.includes(word)) || !row.querySelector(wanted);
        }
        table.hidden = rows.every(row => row.hidden);
        table.style.setProperty('--phones', all('thead [data-phone]:not([hidden])', table).length);
      }
      all('.empty')[0].hidden = all('.matrix').some(table => !table.hidden);
    }
    all('.filters')[0].addEventListener('input', filter);
    addEventListener('pageshow', filter);

    let opener;
    addEventListener('click', event => { opener = event.target.closest('main a') ?? opener; });
    addEventListener('hashchange', () => { if (!all('.panel:target').length) opener?.focus({preventScroll: true}); });
    addEventListener('keydown', event => {
      if (event.key === 'Escape' && all('.panel:target').length) location.hash = '_';
    });
    """
}
