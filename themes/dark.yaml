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
roles:
  text: default
  muted: grey
  border: line
  focus: blue
  title: bold
  key: blue bold
  selection: on surface
  match: black on yellow
  prompt: blue bold
  heading: purple bold
  strong: bold
  emphasis: underline
  code: orange
  link: cyan underline
  tool: cyan
  added: green
  removed: red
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
