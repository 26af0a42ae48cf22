import { type ChildProcess, spawn } from 'node:child_process';
import path from 'node:path';

export const ROOT = path.join(__dirname, '..', '..');
const MAIN = path.join(ROOT, 'dist', 'cli', 'main.js');

export interface Ended {
  /** Null if a signal ended it. */
  code: number | null;
  stdout: string;
  stderr: string;
}

export interface Running {
  child: ChildProcess;
  ended: Promise<Ended>;
  /** Resolves when either stream has printed a match, and rejects if it ends first. */
  printed(pattern: RegExp): Promise<RegExpMatchArray>;
}

export interface CommandOptions {
  env?: NodeJS.ProcessEnv;
  cwd?: string;
}

/** Starts a program with none of the settings that the developer's shell may hold. */
export function start(program: string, args: string[], options: CommandOptions = {}): Running {
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(TEMPORAL_|HADOOP_|HBASE_|npm_(?!config_))/.test(name),
  );
  const env = {
    ...Object.fromEntries(inherited),
    TEMPORAL_CONFIG_FILE: path.join(__dirname, 'no-such-profiles.toml'),
    ...options.env,
  };
  const child = spawn(program, args, { cwd: options.cwd, env, stdio: ['ignore', 'pipe', 'pipe'] });
  const output = { stdout: '', stderr: '' };
  const watchers = new Set<() => void>();
  for (const name of ['stdout', 'stderr'] as const) {
    child[name].setEncoding('utf8').on('data', (text) => {
      output[name] += text;
      for (const watcher of watchers) watcher();
    });
  }
  const ended = new Promise<Ended>((resolve, reject) => {
    child.on('error', reject).on('close', (code) => resolve({ code, ...output }));
  });
  const printed = (pattern: RegExp) =>
    new Promise<RegExpMatchArray>((resolve, reject) => {
      const look = () => {
        const match = output.stdout.match(pattern) ?? output.stderr.match(pattern);
        if (match) resolve(match);
      };
      watchers.add(look);
      look();
      ended.then(({ stderr }) => reject(new Error(`Ended before ${pattern}:\n${stderr}`)), reject);
    });
  return { child, ended, printed };
}

/** Starts the built `hbase-bulkload` command. */
export function startCommand(args: string[], options?: CommandOptions): Running {
  return start(process.execPath, [MAIN, ...args], options);
}

export function runCommand(args: string[], options?: CommandOptions): Promise<Ended> {
  return startCommand(args, options).ended;
}

/** Runs a program that must exit with 0, and returns its standard output. */
export async function succeed(
  program: string,
  args: string[],
  options?: CommandOptions,
): Promise<string> {
  const { code, stdout, stderr } = await start(program, args, options).ended;
  if (code !== 0) throw new Error(`${program} exited with ${code}:\n${stdout}${stderr}`);
  return stdout;
}
