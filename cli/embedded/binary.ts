import { execFile } from 'node:child_process';
import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, rename, rm } from 'node:fs/promises';
import path from 'node:path';
import { promisify } from 'node:util';
import { BulkLoadError, messageOf } from '../../lib/errors';
import { cacheDir, cannotWrite } from '../../lib/user-dirs';
import { tell } from '../output/output';

const INSTALL_TIMEOUT_MS = 15 * 60_000;

/** The `temporal` program: the one on PATH, or else one installed into the user's cache. */
export async function temporalBinary(): Promise<string> {
  const onPath = findOnPath('temporal');
  if (onPath) return onPath;
  const cached = path.join(cacheDir(), 'bin', 'temporal');
  if (!existsSync(cached)) {
    tell(`Installing the Temporal server as ${cached} (once)`);
    await install(cached);
  }
  return cached;
}

/** Commands that race each install into a directory of their own, and publish by renaming. */
async function install(target: string): Promise<void> {
  await mkdir(path.dirname(target), { recursive: true }).catch(cannotWrite(path.dirname(target)));
  const scratch = await mkdtemp(`${target}-install-`);
  try {
    const micromamba = findOnPath('micromamba');
    await rename(await (micromamba ? fromConda(micromamba, scratch) : fromSdk(scratch)), target);
  } catch (cause) {
    if (existsSync(target)) return;
    throw new BulkLoadError('MissingTool', {
      subject: 'temporal',
      reason: `the program is not on PATH, and installing it failed (${messageOf(cause).trim()})`,
      remedy: 'Put the Temporal CLI on PATH, or set TEMPORAL_ADDRESS to use a running server.',
      cause,
    });
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

async function fromConda(micromamba: string, scratch: string): Promise<string> {
  const prefix = path.join(scratch, 'prefix');
  const channel = ['--override-channels', '--channel', 'conda-forge'];
  await run(micromamba, ['create', '-qy', '--prefix', prefix, ...channel, 'temporalio-cli']);
  return path.join(prefix, 'bin', 'temporal');
}

async function fromSdk(scratch: string): Promise<string> {
  await run(process.execPath, [path.join(__dirname, 'sdk-download.js'), scratch]);
  const [name] = await readdir(scratch);
  if (!name) throw new Error('the Temporal SDK downloaded nothing');
  return path.join(scratch, name);
}

async function run(program: string, args: string[]): Promise<void> {
  await promisify(execFile)(program, args, { timeout: INSTALL_TIMEOUT_MS });
}

function findOnPath(name: string): string | undefined {
  const dirs = (process.env.PATH ?? '').split(path.delimiter).filter(Boolean);
  return dirs.map((dir) => path.resolve(dir, name)).find(isExecutable);
}

function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}
