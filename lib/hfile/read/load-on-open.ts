import { codecFor, isZstdFrame, type CodecChoice } from '../codecs';
import { corrupt } from '../file-errors';
import { Block, blockSize, MAGIC, MAX_BLOCK_BYTES, type Magic } from '../format/block';
import { ByteReader } from '../format/byte-reader';
import type { Trailer } from '../format/trailer';
import type { Compression, HFileInfo } from '../types';
import type { FileBytes } from './file-bytes';

/** The blocks of the load-on-open section, decompressed. */
export interface Section {
  codecChoice: CodecChoice;
  checksum: HFileInfo['checksum'];
  rootIndex: ByteReader;
  metaIndex: ByteReader;
  fileInfo: ByteReader;
  generalBloom?: ByteReader;
  deleteFamilyBloom?: ByteReader;
}

export async function readSection(bytes: FileBytes, trailer: Trailer): Promise<Section> {
  const blocks = await readBlocks(bytes, trailer);
  const required = (position: number, magic: Magic): Block => {
    const block = blocks[position];
    if (block?.magic === magic) return block;
    throw corrupt(blocks[0]!.place, `a ${magic} block is missing from the load-on-open section`);
  };
  const [root, fileInfo] = [required(0, MAGIC.rootIndex), required(2, MAGIC.fileInfo)];
  const codecChoice = detectCodec(trailer.compression, fileInfo);
  const expand = async (block: Block): Promise<ByteReader> =>
    new ByteReader(await block.payload(codecFor(codecChoice)), block.place);
  const optional = async (magic: Magic): Promise<ByteReader | undefined> => {
    const block = blocks.find((candidate) => candidate.magic === magic);
    return block && expand(block);
  };
  return {
    codecChoice,
    checksum: root.checksumName,
    rootIndex: await expand(root),
    metaIndex: await expand(required(1, MAGIC.rootIndex)),
    fileInfo: await expand(fileInfo),
    generalBloom: await optional(MAGIC.generalBloom),
    deleteFamilyBloom: await optional(MAGIC.deleteFamilyBloom),
  };
}

async function readBlocks(bytes: FileBytes, trailer: Trailer): Promise<Block[]> {
  const { name, offset: end } = trailer.place;
  const sizeBytes = end - trailer.loadOnOpenOffset;
  if (sizeBytes > MAX_BLOCK_BYTES) {
    throw corrupt(trailer.place, `the trailer claims ${sizeBytes} bytes of indexes`);
  }
  const blocks: Block[] = [];
  for (let rest = await bytes.read(trailer.loadOnOpenOffset, sizeBytes); rest.length > 0;) {
    const place = { name, offset: end - rest.length };
    const size = blockSize(rest, rest.length, place);
    blocks.push(Block.parse(rest.subarray(0, size), place));
    rest = rest.subarray(size);
  }
  return blocks;
}

/** The trailer does not name ZSTD's framing. The file-info is never empty, so it shows it. */
function detectCodec(compression: Compression, fileInfo: Block): CodecChoice {
  if (compression !== 'ZSTD') return { compression };
  return { compression, zstdFraming: isZstdFrame(fileInfo.storedPayload) ? 'plain' : 'blocks' };
}
