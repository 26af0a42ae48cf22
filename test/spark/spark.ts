import { readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { describeType, type DataType } from '../../lib/values/types';
import { succeed } from '../support/command';
import { pythonWith } from '../support/python';

/** The first run installs Spark, which is large. */
export const SPARK_TEST = { tags: ['long'], timeout: 1_200_000 };

export interface Answer {
  rows?: (string | null)[][];
  error?: string;
}

/** Runs the statements in turn, in one session that keeps its files in `dir`. */
export async function runSql(dir: string, statements: string[]): Promise<Answer[]> {
  const bin = await pythonWith('pyspark==4.1.4');
  const [asked, answered] = ['statements.json', 'answers.json'].map((name) => path.join(dir, name));
  await writeFile(asked, JSON.stringify(statements));
  const env = {
    PATH: [bin, process.env.PATH].join(path.delimiter),
    SPARK_HOME: undefined,
    SPARK_LOCAL_IP: '127.0.0.1',
    SPARK_LOCAL_HOSTNAME: 'localhost',
    SPARK_LOCAL_DIRS: dir,
    // The locale decides which directory names a JVM can write.
    LC_ALL: 'C.UTF-8',
  };
  const script = path.join(__dirname, 'run-sql.py');
  await succeed(path.join(bin, 'python'), [script, asked, answered], { cwd: dir, env });
  return JSON.parse(await readFile(answered, 'utf8'));
}

export function rowsOf({ rows, error }: Answer): (string | null)[][] {
  if (!rows) throw new Error(`Spark failed: ${error}`);
  return rows;
}

/**
 * Saves rows, and returns the statements that make them the view `input`.
 * @param rows with each value as text, which for binary is base64
 */
export async function viewOf(
  dir: string,
  types: Record<string, DataType>,
  rows: Record<string, string | null>[],
): Promise<string[]> {
  const file = path.join(dir, 'input.jsonl');
  await writeFile(file, rows.map((row) => `${JSON.stringify(row)}\n`).join(''));
  const texts = Object.keys(types).map((name) => `${name} string`);
  const typed = Object.entries(types).map(([name, type]) =>
    type.kind === 'binary'
      ? `unbase64(${name}) as ${name}`
      : `cast(${name} as ${describeType(type)}) as ${name}`,
  );
  return [
    `create temporary view texts (${texts}) using json options (path 'file://${file}')`,
    `create temporary view input as select ${typed} from texts`,
  ];
}
