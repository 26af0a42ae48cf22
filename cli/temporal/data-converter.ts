import { pathToFileURL } from 'node:url';
import type { DataConverter, Payload, PayloadCodec } from '@temporalio/common';
import { invalidInput, invalidSettings, messageOf } from '../../lib/errors';

const FIELDS = ['payloadCodecs', 'payloadConverterPath', 'failureConverterPath'] as const;

export interface ConverterSettings {
  namespace: string;
  /** A module that exports a `DataConverter`. */
  converterFile?: string;
  codecServer?: { endpoint?: string; auth?: string };
}

/** A codec server stands in for a module's codecs. Both together would encode twice. */
export async function dataConverterOf(settings: ConverterSettings): Promise<DataConverter> {
  const { converterFile, codecServer: { endpoint, auth } = {}, namespace } = settings;
  const converter = converterFile === undefined ? {} : await loadConverter(converterFile);
  if (!endpoint || converter.payloadCodecs?.length) return converter;
  const { CodecServer } = await import('./codec-server.js');
  return { ...converter, payloadCodecs: [new CodecServer(endpoint, namespace, auth)] };
}

async function loadConverter(file: string): Promise<DataConverter> {
  const subject = `--data-converter ${file}`;
  try {
    const module = (await import(pathToFileURL(file).href)) as {
      dataConverter?: DataConverter;
      default?: { dataConverter?: DataConverter };
    };
    const given = await Promise.resolve(module.dataConverter ?? module.default?.dataConverter);
    if (!given || !FIELDS.some((field) => given[field])) {
      throw new Error(`it exports no dataConverter with any of ${FIELDS.join(', ')}`);
    }
    return { ...given, payloadCodecs: given.payloadCodecs?.map((c) => blamed(c, subject)) };
  } catch (error) {
    const remedy =
      "Give a JavaScript module that exports the workers' DataConverter as dataConverter.";
    throw invalidInput(subject, `it cannot be used (${messageOf(error)})`, remedy);
  }
}

/** Gives a codec's errors a subject and a remedy. */
function blamed(codec: PayloadCodec, subject: string): PayloadCodec {
  const guarded =
    (verb: keyof PayloadCodec) =>
    async (...args: Parameters<PayloadCodec['encode']>): Promise<Payload[]> => {
      try {
        return await codec[verb](...args);
      } catch (cause) {
        const reason = `it cannot ${verb} a payload (${messageOf(cause)})`;
        throw invalidSettings(subject, reason, "Give it the workers' codecs and keys.", cause);
      }
    };
  return { encode: guarded('encode'), decode: guarded('decode') };
}
