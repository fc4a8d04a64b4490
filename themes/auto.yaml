# For a terminal that does not say what its background is. Each colour can be read on black and on white.
palette:
  grey: 244
  line: 242
  white: 231
  black: 16
  navy: 25
  blue: 33
  cyan: 31
  green: 34
  forest: 28
  yellow: 136
  amber: 214
  orange: 166
  red: 197
  wine: 124
  purple: 134
roles:
  text: default
  muted: grey
  border: line
  dimmed: grey
  focus: blue
  title: bold
  group: grey bold
  key: blue bold
  selection: white on navy
  match: black on amber
  attention: black on amber bold
  prompt: blue bold
  heading: purple bold
  strong: bold
  emphasis: underline
  code: orange
  link: cyan underline
  tool: cyan
  added: green
  removed: red
  added-line: default
  removed-line: red
  added-word: white on forest
  removed-word: white on wine
  ok: green
  warning: yellow
  error: red
  keyword: purple
  string: green
  number: orange
  function: blue
  comment: grey
  system: purple
  messages: blue
