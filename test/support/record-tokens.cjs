// Preloaded into a command and its threads, to learn the real tokens that nothing else may show.
const { appendFileSync } = require('node:fs');
const { Delegation } = require('../../dist/lib/fs/hdfs/delegation.js');

const { lease } = Delegation.prototype;
Delegation.prototype.lease = async function (signal) {
  const granted = await lease.call(this, signal);
  const { text, password } = granted.token;
  appendFileSync(process.env.RECORDED_TOKENS, `${text} ${password.toString('hex')}\n`);
  return granted;
};
