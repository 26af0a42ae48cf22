import { BulkLoadError } from '../errors';
import type { Settings } from '../settings';
import { normalisePath, parseUri, type Uri } from './paths';

const REMEDY = 'Give the hdfs:// path instead.';

/** Follows a viewfs:// path to the file system that holds it. */
export function followMount(settings: Settings, authority: string, viewPath: string): Uri {
  const table = authority || (settings.get('fs.viewfs.mounttable.default.name.key') ?? 'default');
  const prefix = `fs.viewfs.mounttable.${table}.`;
  const path = normalisePath(viewPath);
  const refuse = (reason: string): BulkLoadError =>
    new BulkLoadError('Unsupported', {
      subject: `viewfs://${authority}${path}`,
      reason,
      remedy: REMEDY,
    });

  const keys = settings.keys().filter((key) => key.startsWith(prefix));
  const exotic = keys.find((key) => /^link(Regex|Nfly|Merge)\./.test(key.slice(prefix.length)));
  if (exotic) throw refuse(`the mount table uses ${exotic}, which is not supported`);
  const links = keys
    .filter((key) => key.startsWith(`${prefix}link.`))
    .map((key) => ({ key, mount: normalisePath(key.slice(`${prefix}link.`.length)) }))
    .sort((a, b) => b.mount.length - a.mount.length);
  if (links.some(({ mount }) => mount !== path && isWithin(mount, path))) {
    throw refuse('it has mount points below it, so it is not on one file system');
  }

  const link = links.find(({ mount }) => isWithin(path, mount));
  const target = link
    ? settings.get(link.key)
    : (settings.get(`${prefix}linkMergeSlash`) ?? settings.get(`${prefix}linkFallback`));
  if (target === undefined) throw refuse(`no link in ${prefix}* covers it`);
  const uri = parseUri(target);
  if (!uri.scheme || uri.scheme === 'viewfs') throw refuse(`its link leads to ${target}`);
  return { ...uri, path: `${uri.path}/${path.slice(link?.mount.length ?? 0)}` };
}

function isWithin(path: string, dir: string): boolean {
  return dir === '/' || path === dir || path.startsWith(`${dir}/`);
}
