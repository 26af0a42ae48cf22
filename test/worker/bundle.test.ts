import { appendFile, cp, readFile } from 'node:fs/promises';
import path from 'node:path';
import { expect, test } from 'vitest';
import { bundleKey } from '../../worker/bundle';
import { ROOT } from '../support/command';
import { workflowBundle } from '../support/loads';
import { scratchDir } from '../support/tables';

test("a change to any of our files in the bundle changes the bundle's key", async () => {
  const code = await readFile((await workflowBundle()).codePath, 'utf8');
  // webpack heads each module with its path.
  const bundled = [...code.matchAll(/^\/\*\*\*\/ "(?!.*node_modules).*?dist\/(.+\.js)"/gm)];
  const dist = await scratchDir();
  await cp(path.join(ROOT, 'dist'), dist, { recursive: true });
  const key = () => bundleKey(path.join(dist, 'workflows/index.js'));

  expect(bundled.length).toBeGreaterThan(10);
  for (const [, file] of bundled) {
    const before = await key();
    await appendFile(path.join(dist, file), '\n');
    expect(await key(), file).not.toBe(before);
  }
});
