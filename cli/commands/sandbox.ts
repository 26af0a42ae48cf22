import path from 'node:path';
import { type Mode, Sandbox } from '../../sandbox';
import { shellWord } from '../../lib/text';
import { stateDir } from '../../lib/user-dirs';
import type { JsonFlag } from '../options/options';
import { EXIT, print, printJson, tell } from '../output/output';

interface Flags extends JsonFlag, Mode {
  dir?: string;
}

export function sandboxDir(dir?: string): string {
  return dir === undefined ? path.join(stateDir(), 'sandbox') : path.resolve(dir);
}

/** Without any of the mode's flags, a sandbox that is already there is taken as it is. */
export function modeOf(flags: Mode): Mode | undefined {
  const { secure, ha, httpfs, standalone, datanodes, stockWaits, hbase } = flags;
  const mode = { secure, ha, httpfs, standalone, datanodes, stockWaits, hbase };
  return Object.values(mode).some((value) => value !== undefined) ? mode : undefined;
}

export async function up(flags: Flags): Promise<number> {
  const { dir, env, ports } = await Sandbox.up(sandboxDir(flags.dir), {
    log: tell,
    mode: modeOf(flags),
  });
  if (flags.json) printJson({ dir, env, ports });
  else
    for (const [name, value] of Object.entries({ ...env }))
      print(`export ${name}=${shellWord(value)}`);
  return EXIT.ok;
}

export async function down(flags: Flags): Promise<number> {
  const dir = sandboxDir(flags.dir);
  const sandbox = await Sandbox.open(dir);
  await sandbox?.down();
  if (flags.json) printJson({ dir, stopped: sandbox !== undefined });
  else print(sandbox ? `Stopped the sandbox in ${dir}.` : `There is no sandbox in ${dir}.`);
  return EXIT.ok;
}
