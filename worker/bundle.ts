import { createHash, randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import path from 'node:path';
import { bundleWorkflowCode, Runtime } from '@temporalio/worker';
import { cacheDir, cannotWrite } from '../lib/user-dirs';

/**
 * The path of our workflows' bundle. Bundling takes seconds, and a bundle fits only the SDK that
 * built it, so it is built on first use and kept in the user's cache.
 */
export async function cachedWorkflowBundle(): Promise<string> {
  const workflowsPath = require.resolve('../workflows');
  const dir = path.join(cacheDir(), 'workflows');
  const bundlePath = path.join(dir, `${await bundleKey(workflowsPath)}.js`);
  if (existsSync(bundlePath)) return bundlePath;

  await mkdir(dir, { recursive: true }).catch(cannotWrite(dir));
  const { code } = await bundleWorkflowCode({ workflowsPath, logger: Runtime.instance().logger });
  const draft = `${bundlePath}.${randomUUID()}`;
  await writeFile(draft, code).catch(cannotWrite(dir));
  await rename(draft, bundlePath);
  return bundlePath;
}

/** A digest of a compiled module, of all ours that it requires, and of the SDK's versions. */
export async function bundleKey(entry: string): Promise<string> {
  const hash = createHash('sha256');
  const sdk = ['worker', 'workflow', 'common'].map((name) =>
    require.resolve(`@temporalio/${name}/package.json`),
  );
  // The loop also visits what it adds.
  const files = new Set([...sdk, entry]);
  for (const file of files) {
    const text = await readFile(file, 'utf8');
    hash.update(text);
    for (const [, request] of text.matchAll(/\brequire\("(\.[^"]*)"\)/g)) {
      files.add(createRequire(file).resolve(request!));
    }
  }
  return hash.digest('hex').slice(0, 32);
}
