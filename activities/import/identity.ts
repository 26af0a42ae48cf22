// Tells files apart. One NameNode never gives two files the same ID, but the NameNodes behind a
// router each count their own, and a snapshot shows a file under its ID as it once was.
import type { FileStatus, Location } from '../../lib/fs';
import { identityOf } from '../common/source-files';

const SNAPSHOT = /\/\.snapshot\/[^/]+/;

export function identityAt({ uri, path }: Location, status: FileStatus): string {
  // Two file systems may use the same file ID.
  return uri.slice(0, -path.length) + identityOf({ path, status });
}

/** Where a snapshot's file was when the snapshot was taken. Any other URI is returned as it is. */
export function liveUri(uri: string): string {
  return uri.replace(SNAPSHOT, '');
}
