import { Block, blockSize, MAGIC, type Magic, MAX_BLOCK_BYTES } from '../format/block';
import { type CodecChoice, codecFor, isZstdFrame } from '../codecs';
import { corrupt, type Place } from '../failures';
import type { FileBytes } from './file-bytes';
import type { Trailer } from '../format/trailer';
import type { Compression, HFileInfo } from '../types';

/** A block of the load-on-open section, decompressed. */
export interface Part {
  payload: Buffer;
  place: Place;
}

export interface Section {
  codecChoice: CodecChoice;
  checksum: HFileInfo['checksum'];
  rootIndex: Part;
  metaIndex: Part;
  fileInfo: Part;
  generalBloom?: Part;
  deleteFamilyBloom?: Part;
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
  const expand = async (block: Block): Promise<Part> => ({
    payload: await block.payload(codecFor(codecChoice)),
    place: block.place,
  });
  const optional = async (magic: Magic): Promise<Part | undefined> => {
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
  const { name } = bytes.source;
  const sizeBytes = trailer.offset - trailer.loadOnOpenOffset;
  if (sizeBytes > MAX_BLOCK_BYTES) {
    throw corrupt(
      { name, offset: trailer.offset },
      `the trailer claims ${sizeBytes} bytes of indexes`,
    );
  }
  const blocks: Block[] = [];
  for (let rest = await bytes.read(trailer.loadOnOpenOffset, sizeBytes); rest.length > 0;) {
    const place = { name, offset: trailer.offset - rest.length };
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
