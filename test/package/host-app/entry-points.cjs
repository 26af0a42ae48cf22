// Prints what each entry point gives to `require` and to `import`, and what it loads.
const NAME = 'temporal-hbase-bulkload';
const WORKER_CODE =
  /@temporalio\/(worker|core-bridge|activity)\/|\/(webpack|piscina)\/|bulkload\/dist\/(worker\/|activities\/index\.js)/;

function workerCodeAfter(entry) {
  require(entry);
  return Object.keys(require.cache).filter((file) => WORKER_CODE.test(file));
}

async function main() {
  const loadedByClient = workerCodeAfter(`${NAME}/client`);
  const loadedByPlugin = workerCodeAfter(NAME);
  const [required, imported] = [{}, {}];
  for (const entry of ['', '/client', '/workflows', '/hfile']) {
    const [old, modern] = [require(NAME + entry), await import(NAME + entry)];
    required[entry] = Object.keys(old).sort();
    imported[entry] = required[entry].filter((name) => modern[name] === old[name]);
  }
  const schema = require(`${NAME}/schemas/bulk-load-input.json`);
  console.log(JSON.stringify({ loadedByClient, loadedByPlugin, required, imported, schema }));
}

main();
