import { packagePath } from '../lib/package-path';

/** The path of one of the sandbox's Java files, POMs or logging settings. */
export function assetPath(name: string): string {
  return packagePath(`sandbox/assets/${name}`);
}
