# Keeps the terminal's own text and background colours.
palette:
  grey: 245
  line: 240
  surface: 237
  blue: 75
  cyan: 80
  green: 114
  yellow: 221
  orange: 216
  red: 204
  purple: 141
  black: 16
  moss: 22
  forest: 28
  maroon: 52
  wine: 124
  white: 231
roles:
  text: default
  muted: grey
  border: line
  dimmed: line
  focus: blue
  title: bold
  group: grey bold
  key: blue bold
  selection: on surface
  match: black on yellow
  attention: black on yellow bold
  prompt: blue bold
  heading: purple bold
  strong: bold
  emphasis: underline
  code: orange
  link: cyan underline
  tool: cyan
  added: green
  removed: red
  added-line: on moss
  removed-line: on maroon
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
