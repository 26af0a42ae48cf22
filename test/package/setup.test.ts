import { mkdtemp, rm, symlink, writeFile, cp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { ROOT, start } from '../support/command';

/** Runs the setup in a clone without dependencies, on a machine with only these shell scripts. */
async function setUpWith(programs: Record<string, string>) {
  const dir = await mkdtemp(path.join(tmpdir(), 'setup-'));
  onTestFinished(() => rm(dir, { recursive: true }));
  await cp(path.join(ROOT, 'scripts'), path.join(dir, 'scripts'), { recursive: true });
  await symlink(process.execPath, path.join(dir, 'node'));
  for (const [name, script] of Object.entries(programs)) {
    await writeFile(path.join(dir, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  }
  const env = { PATH: dir, XDG_CACHE_HOME: dir };
  return start('node', ['scripts/setup.js', 'tests'], { cwd: dir, env }).ended;
}

const JAVA = { javac: 'echo javac 17.0.9', mvn: '' };

test.for([
  [
    'what is never fetched',
    { micromamba: '', dnf: '' },
    /lacks a JDK .* and Maven\.\n.*\n {2}sudo dnf install java-17-openjdk-devel maven\n$/,
  ],
  [
    'a JDK that Hadoop does not run on',
    { ...JAVA, micromamba: '', javac: 'echo javac 25' },
    /lacks a JDK from 17 to 22\./,
  ],
  [
    'what takes micromamba',
    JAVA,
    /sudo apt-get install procps lsof openssl python3-venv.*\nWith micromamba/,
  ],
  [
    'what micromamba fails to fetch',
    { ...JAVA, micromamba: 'exit 1' },
    /could not fetch it\.\n.*\n {2}sudo apt-get install procps\n$/,
  ],
])('the setup names %s, with the command that installs it', async ([, programs, message]) => {
  const { code, stderr } = await setUpWith(programs);

  expect(stderr).toMatch(message);
  expect(code).toBe(1);
});
