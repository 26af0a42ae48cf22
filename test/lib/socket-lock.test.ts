import { mkdtemp, readdir, rm } from 'node:fs/promises';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it, onTestFinished } from 'vitest';
import { connectToHolder, tryLock } from '../../lib/socket-lock';

it('has one holder at a time while many contend, and leaves one file behind', async () => {
  const dir = await mkdtemp(path.join(tmpdir(), 'lock-'));
  onTestFinished(() => rm(dir, { recursive: true }));
  let holders = 0;
  let mostHolders = 0;

  async function holdTenTimes(): Promise<void> {
    for (let turns = 0; turns < 10;) {
      const server = createServer((probe) => probe.destroy());
      if (await tryLock(dir, server)) {
        turns++;
        mostHolders = Math.max(mostHolders, ++holders);
        await sleep(2);
        holders--;
      }
      server.close();
    }
  }
  await Promise.all(Array.from({ length: 8 }, holdTenTimes));

  expect(mostHolders).toBe(1);
  expect(await connectToHolder(dir)).toBeUndefined();
  expect(await readdir(dir)).toHaveLength(1);
});
