palette:
  ink: 235
  paper: 231
  grey: 242
  line: 249
  surface: 189
  blue: 26
  cyan: 30
  green: 28
  yellow: 130
  orange: 166
  red: 160
  purple: 91
  marker: 228
  moss: 194
  forest: 157
  maroon: 224
  wine: 217
roles:
  text: ink on paper
  muted: grey
  border: line
  dimmed: line
  focus: blue
  title: bold
  group: grey bold
  key: blue bold
  selection: on surface
  match: ink on marker
  attention: ink on marker bold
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
  added-word: ink on forest
  removed-word: ink on wine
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
