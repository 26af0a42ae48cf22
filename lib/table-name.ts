import { invalidInput } from './errors';

// The rules of HBase's TableName.
const TABLE_NAME =
  /^(?:([\p{Alphabetic}\p{Nd}_]+):)?([\p{Alphabetic}\p{Nd}_][\p{Alphabetic}\p{Nd}_.-]*)$/u;

export function parseTableName(table: string): { namespace: string; qualifier: string } {
  const [, namespace = 'default', qualifier] = TABLE_NAME.exec(table) ?? [];
  if (qualifier === undefined) {
    throw invalidInput(
      `table ${JSON.stringify(table)}`,
      'not a legal HBase table name',
      'Write NAME or NAMESPACE:NAME, using letters, digits, "_", "-" and ".".',
    );
  }
  return { namespace, qualifier };
}

/** The spelling that hbase:meta uses, which leaves out the default namespace. */
export function canonicalTableName(table: string): string {
  const { namespace, qualifier } = parseTableName(table);
  return namespace === 'default' ? qualifier : `${namespace}:${qualifier}`;
}
