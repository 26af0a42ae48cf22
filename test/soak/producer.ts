// Drops good, bad, slow and same-named files into a landing directory, and remembers what it dropped.
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import type { WritableFileSystem } from '../../lib/fs';

const KINDS = ['good', 'copied', 'same name', 'slow', 'bad row', 'torn', 'job', 'empty'] as const;

export class Producer {
  readonly goodRows: string[] = [];
  readonly badFiles: string[] = [];
  readonly counts = Object.fromEntries(KINDS.map((kind) => [kind, 0]));
  goodFiles = 0;
  private readonly slow: Promise<void>[] = [];
  private serial = 0;

  constructor(
    private readonly fs: WritableFileSystem,
    private readonly dir: string,
    private readonly random: () => number,
  ) {}

  /** The first file is good, and the second is bad. */
  async dropOne(): Promise<void> {
    const { fs, dir } = this;
    const number = ++this.serial;
    const kind =
      (['good', 'bad row'] as const)[number - 1] ?? KINDS[Math.floor(this.random() * KINDS.length)];
    const name = `${kind.replace(' ', '-')}-${number}`;
    const rows = Array.from(
      { length: 20 + Math.floor(this.random() * 200) },
      (_, i) => `${i % 10}-${number}-${i}`,
    );
    const text = Buffer.from(rows.map((row) => `${row}\t${number}\n`).join(''));
    const write = (path: string, bytes = text) => fs.writeFile(`${dir}/${path}`, bytes, 0o644);

    if (kind === 'bad row' || kind === 'torn') {
      this.badFiles.push(name);
      await write(
        name,
        kind === 'torn' ? gzipSync(text).subarray(0, -20) : Buffer.from(`${text}one field\n`),
      );
    } else if (kind === 'empty') await write(name, Buffer.alloc(0));
    else if (kind === 'good') await write(name);
    else if (kind === 'slow') this.slow.push(this.writeSlowly(name, text));
    else if (kind === 'job') {
      await write(`${name}/part-0`);
      await write(`${name}/_SUCCESS`, Buffer.alloc(0));
    } else {
      await write(`${name}._COPYING_`);
      // As a careful producer does, it replaces no file that is still waiting.
      const targets = kind === 'copied' ? [name] : ['latest', name];
      for (const target of targets)
        if (await fs.rename(`${dir}/${name}._COPYING_`, `${dir}/${target}`)) break;
    }
    this.counts[kind]++;
    if (kind === 'bad row' || kind === 'torn') return;
    this.goodFiles++;
    if (kind !== 'empty') this.goodRows.push(...rows);
  }

  async finish(): Promise<void> {
    await Promise.all(this.slow);
  }

  /** It stays open over several runs, with half a row at its end. */
  private async writeSlowly(name: string, text: Buffer): Promise<void> {
    const sink = await this.fs.create(`${this.dir}/${name}`, 0o644);
    for (const [from, to] of [
      [0, 25],
      [25, 101],
      [101, undefined],
    ]) {
      await sink.write([text.subarray(from, to)]);
      if (to) await sleep(12_000);
    }
    await sink.close();
  }
}
