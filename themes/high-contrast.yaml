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
roles:
  text: white on black
  muted: grey
  border: line
  focus: blue
  title: bold
  key: blue bold
  selection: black on white bold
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
