// Compiles when npm installs or packs a clone, which may have no dependencies yet.
const { execSync } = require('node:child_process');
const { existsSync } = require('node:fs');

const { npm_config_global: isGlobal, npm_config_install_links: isCopied } = process.env;
const run = (command) => execSync(command, { stdio: ['ignore', 2, 2] });

if (isGlobal && !isCopied && /[\\/]git-clone\w+$/.test(process.cwd())) {
  console.error(
    'npm would link the command to a clone that it then deletes. Add --install-links to install it globally from a git URL.',
  );
  process.exit(1);
}
if (!existsSync('node_modules/typescript')) {
  run('npm ci --global=false --ignore-scripts --include=dev');
}
run('node node_modules/typescript/bin/tsc');
