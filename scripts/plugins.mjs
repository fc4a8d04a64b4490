import fs from 'node:fs';
import { createRequire } from 'node:module';
import { parse } from 'yaml';

const require = createRequire(import.meta.url);

/** The built-in themes are parsed here, so that the first frame needs no YAML parser. */
const yamlAsJson = {
  name: 'yaml-as-json',
  setup(build) {
    build.onLoad({ filter: /\.yaml$/ }, ({ path }) => ({
      contents: JSON.stringify(parse(fs.readFileSync(path, 'utf8'), { schema: 'failsafe' })),
      loader: 'json',
    }));
  },
};

/** blessed requires all of its widgets by computed names and reads terminfo from disk. A bundle can do neither. */
const trimmedBlessed = {
  name: 'trimmed-blessed',
  setup(build) {
    build.onLoad({ filter: /blessed[\\/]lib[\\/]widget\.js$/ }, () => ({
      contents: ['Node', 'Screen', 'Element', 'Box']
        .map((name) => `exports.${name} = exports.${name.toLowerCase()} = require('./widgets/${name.toLowerCase()}');`)
        .join('\n'),
    }));
    // Under tmux it would run `tmux -V` at start-up, for features that are not used here.
    build.onLoad({ filter: /blessed[\\/]lib[\\/]program\.js$/ }, ({ path }) => ({
      contents: fs.readFileSync(path, 'utf8').replace('!!process.env.TMUX', 'false'),
    }));
    // blessed-contrib's line chart loads all of lodash for one function.
    build.onLoad({ filter: /charts[\\/]line\.js$/ }, ({ path }) => ({
      contents: fs.readFileSync(path, 'utf8').replace("require('lodash')", "{ max: require('lodash/max') }"),
    }));
    // Its canvas calls Buffer(), for which Node would print a warning over the screen.
    build.onLoad({ filter: /drawille-blessed-contrib[\\/]index\.js$/ }, ({ path }) => ({
      contents: fs.readFileSync(path, 'utf8').replace('new Buffer(', 'Buffer.alloc('),
    }));
    build.onResolve({ filter: /^blessed\/usr\/xterm-256color$/ }, ({ path }) => ({ path: require.resolve(path) }));
    build.onLoad({ filter: /xterm-256color$/ }, ({ path }) => ({ contents: fs.readFileSync(path), loader: 'base64' }));
  },
};

export const plugins = [yamlAsJson, trimmedBlessed];
