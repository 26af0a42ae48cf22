import path from 'node:path';

/** The path of a file that ships with this package, the same from the source and from `dist/`. */
export function packagePath(relativePath: string): string {
  return path.join(require.resolve('temporal-hbase-bulkload/package.json'), '..', relativePath);
}
