import { execFileSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';

// V8's tag for cached code is a hash of its flags' values.
function flagsTag(nodeFlags, code = '') {
  const script = `${code}; require('node:v8').cachedDataVersionTag()`;
  return execFileSync(process.execPath, [...nodeFlags, '--print', script], { encoding: 'utf8' });
}
const GROW = `require(${JSON.stringify(require.resolve('../../dist/worker/heap'))}).letHeapGrow()`;

describe("the worker's heap", () => {
  test('may grow by 300%', () => {
    expect(flagsTag([], GROW)).toBe(flagsTag(['--heap-growing-percent=300']));
    expect(flagsTag([], GROW)).not.toBe(flagsTag([]));
  });

  test.each(['--heap-growing-percent=50', '--heap_growing_percent=50'])('keeps %s', (flag) => {
    expect(flagsTag([flag], GROW)).toBe(flagsTag([flag]));
  });
});
