palette:
  white: 231
  black: 16
  grey: 253
  line: 250
  blue: 123
  cyan: 51
  green: 46
  yellow: 226
  orange: 220
  red: 210
  purple: 219
  moss: 22
  forest: 28
  maroon: 52
  wine: 124
  faint: 244
roles:
  text: white on black
  muted: grey
  border: line
  dimmed: faint
  focus: blue
  title: bold
  group: grey bold
  key: blue bold
  selection: black on white bold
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
