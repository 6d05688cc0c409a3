const { execSync } = require('child_process')
/* a comment */
for (const [name, port = 80] of panes) execSync(`serve ${name} \u{e9}`, { shell: '/bin/zsh' })
const view = (it) => <Pane name={it?.name}>text &amp; more</Pane>
