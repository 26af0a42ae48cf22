import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { cacheDir } from '../../lib/user-dirs';
import { ROOT, succeed } from './command';

export const PYTHON_EXAMPLES = path.join(ROOT, 'docs', 'examples', 'python');

/**
 * The `bin` directory of a virtual environment in the user's cache, with what the examples require
 * and these packages. Test files may run at once, so each asks for other packages.
 */
export async function pythonWith(...packages: string[]): Promise<string> {
  const requirements = path.join(PYTHON_EXAMPLES, 'requirements.txt');
  const version = await succeed('python3', ['--version']);
  const contents = JSON.stringify([version, await readFile(requirements, 'utf8'), packages]);
  const name = createHash('sha256').update(contents).digest('hex').slice(0, 16);
  const dir = path.join(cacheDir(), 'python', name);
  const [bin, complete] = [path.join(dir, 'bin'), path.join(dir, 'complete')];
  if (existsSync(complete)) return bin;
  await mkdir(dir, { recursive: true });
  await succeed('python3', ['-m', 'venv', '--clear', dir]);
  await succeed(path.join(bin, 'pip'), ['install', '-qr', requirements, ...packages]);
  await writeFile(complete, '');
  return bin;
}
