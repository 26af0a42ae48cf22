import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readFile, rm, symlink } from 'node:fs/promises';
import path from 'node:path';
import { cacheDir } from '../../lib/user-dirs';
import { ROOT, succeed } from './command';

export const PYTHON_EXAMPLES = path.join(ROOT, 'docs', 'examples', 'python');

/**
 * The `bin` directory of a virtual environment in the user's cache, with what the examples require
 * and these packages. Test files may ask for the same at once, so each builds its own, and the
 * first to finish links it into place. It cannot be renamed, since its scripts hold its path.
 */
export async function pythonWith(...packages: string[]): Promise<string> {
  const requirements = path.join(PYTHON_EXAMPLES, 'requirements.txt');
  const version = await succeed('python3', ['--version']);
  const contents = JSON.stringify([version, await readFile(requirements, 'utf8'), packages]);
  const name = createHash('sha256').update(contents).digest('hex').slice(0, 16);
  const link = path.join(cacheDir(), 'python', `${name}-ready`);
  const bin = path.join(link, 'bin');
  if (existsSync(bin)) return bin;
  await mkdir(path.dirname(link), { recursive: true });
  const dir = await mkdtemp(path.join(path.dirname(link), `${name}-`));
  try {
    await succeed('python3', ['-m', 'venv', dir]);
    await succeed(path.join(dir, 'bin', 'pip'), ['install', '-qr', requirements, ...packages]);
    await symlink(path.basename(dir), link);
  } catch (error) {
    await rm(dir, { recursive: true, force: true });
    if (!existsSync(bin)) throw error;
  }
  return bin;
}
