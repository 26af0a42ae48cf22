// Makes a fresh clone runnable: installs the locked dependencies if they are missing or stale,
// then compiles. With `sandbox` or `tests` it also sees to the programs that those run.
const { execSync } = require('node:child_process');
const { statSync } = require('node:fs');
const path = require('node:path');
const { provide, requireObtainable, TOOLS } = require('./tools');

const root = path.join(__dirname, '..');
const run = (command) => execSync(command, { cwd: root, stdio: ['ignore', 2, 2] });
const modifiedMs = (file) =>
  statSync(path.join(root, file), { throwIfNoEntry: false })?.mtimeMs ?? 0;
const tools = TOOLS[process.argv[2]] ?? [];

requireObtainable(tools);
if (modifiedMs('node_modules/.package-lock.json') < modifiedMs('package-lock.json')) {
  run('npm ci --ignore-scripts --include=dev');
}
provide(tools);
run('npm exec --no -- tsc');
