// How a table wants its files written, as HFileOutputFormat2 reads it from the schema.
import { hasCode } from '../../../lib/errors';
import type { Family } from '../../../lib/hbase';
import { isCompression } from '../../../lib/hfile/codecs';
import { isEncoding } from '../../../lib/hfile/encodings';
import { resolveOptions } from '../../../lib/hfile/write/writer-options';
import type { Settings } from '../../../lib/settings';
import type { Findings } from '../../common/findings';
import type { FamilyFormat } from '../../journal';

const ZSTD_CODEC_KEY = 'hbase.io.compress.zstd.codec';
const MAX_FILE_KEY = 'hbase.hregion.max.filesize';
const COMPRESSION_KEY = 'hbase.mapreduce.hfileoutputformat.compression';
const ENCODING_KEY = 'hbase.mapreduce.hfileoutputformat.datablock.encoding';

/** HBase's defaults, which a table that an import creates has. */
export const DEFAULT_FORMAT: FamilyFormat = { bloom: { type: 'ROW' } };

/** What the site's settings make of those that a new table's families will have. */
export function newFormatOf(site: Settings, settings: Family['settings'] = {}): FamilyFormat {
  const format = formatBy(settings, site);
  if (!isCompression(format.compression!))
    throw site.invalid(COMPRESSION_KEY, 'a codec that we can write');
  if (!isEncoding(format.encoding!))
    throw site.invalid(ENCODING_KEY, 'an encoding that we can write');
  return format;
}

export function formatOf(
  table: string,
  family: Family,
  site: Settings,
  findings: Findings,
): FamilyFormat {
  const format = formatBy(family.settings, site);
  const problem = family.settings.ENCRYPTION
    ? 'it is encrypted, and its cells would be stored in the clear'
    : problemIn(format);
  if (problem) {
    const remedy = 'Change that setting of the family for the import, and compact afterwards.';
    findings.problem(`family ${family.name} of table ${table}`, problem, remedy);
  }
  return format;
}

function formatBy(settings: Family['settings'], site: Settings): FamilyFormat {
  const type = (settings.BLOOMFILTER ?? 'ROW').toUpperCase();
  const prefixLength = Number(settings['RowPrefixBloomFilter.prefix_length']) || undefined;
  const codec = settings[ZSTD_CODEC_KEY] ?? site.get(ZSTD_CODEC_KEY) ?? '';
  return {
    compression: (site.get(COMPRESSION_KEY) ?? settings.COMPRESSION ?? 'NONE').toUpperCase(),
    zstdFraming: codec.startsWith('org.apache.hadoop.hbase.') ? 'blocks' : 'plain',
    encoding: (site.get(ENCODING_KEY) ?? settings.DATA_BLOCK_ENCODING ?? 'NONE').toUpperCase(),
    bloom: type === 'NONE' ? undefined : { type, prefixLength },
    blockBytes: Number(settings.BLOCKSIZE) || undefined,
  } as FamilyFormat;
}

export function maxFileBytesOf(families: Family[] | undefined, site: Settings): number {
  const settings = families?.[0]?.settings;
  return (
    Number(settings?.MAX_FILESIZE ?? settings?.[MAX_FILE_KEY]) ||
    site.getNumber(MAX_FILE_KEY, 10 * 2 ** 30)
  );
}

function problemIn(format: FamilyFormat): string | undefined {
  try {
    resolveOptions(format);
    return undefined;
  } catch (error) {
    if (hasCode(error, 'InvalidInput')) return error.reason;
    throw error;
  }
}
