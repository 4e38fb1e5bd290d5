// Checks style sheets against the grammar of CSS, with CSSTree: node scripts/lint-css.js FILE...
/* eslint-env node */

const {readFileSync} = require('fs');
const css = require('css-tree');

for (const file of process.argv.slice(2)) {
  const complain = (line, text) => {
    console.error(`${file}:${line}: ${text.split('\n')[0]}`);
    process.exitCode = 1;
  };
  const onParseError = error => complain(error.line, error.message);
  css.walk(css.parse(readFileSync(file, 'utf8'), {positions: true, onParseError}), {
    visit: 'Declaration',
    enter({property, value, loc}) {
      if (property.startsWith('--')) return;
      // CSSTree cannot work out var() or min(), so only the name of such a property is checked.
      const isOpaque = /\b(var|min)\(/.test(css.generate(value));
      const error = isOpaque ? css.lexer.checkPropertyName(property) : css.lexer.matchProperty(property, value).error;
      if (error) complain(loc.start.line, `${property}: ${error.message}`);
    },
  });
}
