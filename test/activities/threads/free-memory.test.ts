import { execFileSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';

const modulePath = (name) => JSON.stringify(require.resolve(`../../../dist/${name}`));

/** In a process of its own. `returnedAt` frees 128 MiB in scraps, and says if the process shrank. */
function evaluate(expression, before = '') {
  const script = `
    ${before};
    const { returnFreeMemory } = require(${modulePath('activities/threads/free-memory')});
    const kept = [];
    function returnedAt(nowMs) {
      const buffers = Array.from({ length: 2048 }, () => Buffer.alloc(65536, 1));
      kept.push(buffers.filter((_, i) => i % 32 === 31));
      buffers.length = 0;
      gc();
      gc();
      const held = process.memoryUsage.rss();
      returnFreeMemory(nowMs);
      return held - process.memoryUsage.rss() > 2 ** 26;
    }
    JSON.stringify(${expression})`;
  const args = ['--expose-gc', '--print', script];
  return JSON.parse(execFileSync(process.execPath, args, { encoding: 'utf8' }));
}

describe('freed memory', () => {
  test('goes back to the system, at most every five seconds', () => {
    expect(evaluate('[0, 4999, 5000].map(returnedAt)')).toEqual([true, false, true]);
  });

  test('stays with a worker that lacks the optional package', () => {
    const uninstall = `Object.defineProperty(require.cache, require.resolve('koffi'), {
      get() { throw new Error('not installed'); },
    })`;
    expect(evaluate('[0, 5000].map(returnedAt)', uninstall)).toEqual([false, false]);
  });

  test('is returned without fixing a stack size that is too small for Kerberos', () => {
    const stackBytes = `(returnFreeMemory(), require('koffi').config().async_stack_size)`;
    expect(evaluate(stackBytes)).toBe(2 * 1024 * 1024);
  });
});
