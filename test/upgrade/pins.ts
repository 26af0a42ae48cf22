// test/releases/ has a folder for each release, which `record.ts` writes and nobody edits:
//
//   surface.json      exports, commands, flags, error codes, and the names that Temporal knows
//   load-ids.json     the IDs of a table of inputs
//   schemas/          its JSON Schemas
//   jobs/             loads and imports as it left them on HDFS, and how it then ended each
//   histories/        workflow histories, gzipped
//   embedded.json     the stuck load in temporal.sqlite.gz, the embedded Temporal's database
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { gunzipSync } from 'node:zlib';
import { ROOT } from '../support/command';

export const RELEASES_DIR = path.join(ROOT, 'test', 'releases');

export class Pins {
  constructor(readonly release: string) {}

  static all(): Pins[] {
    return readdirSync(RELEASES_DIR).map((release) => new Pins(release));
  }

  list(folder: string): string[] {
    return readdirSync(path.join(RELEASES_DIR, this.release, folder));
  }

  bytes(...name: string[]): Buffer {
    const file = path.join(RELEASES_DIR, this.release, ...name);
    return file.endsWith('.gz') ? gunzipSync(readFileSync(file)) : readFileSync(file);
  }

  json(...name: string[]) {
    return JSON.parse(this.bytes(...name).toString());
  }
}
