import { basename, dirname } from "node:path/posix";

// An ISO 9660 image with Joliet names, after ECMA-119. It holds a few small files, so each folder fits in one sector.

const SECTOR = 2048;
const [PRIMARY, JOLIET, TERMINATOR] = [1, 2, 255];
/** Sixteen empty sectors, three volume descriptors, and two path tables for each of the two trees of names. */
const [FIRST_DESCRIPTOR, FIRST_PATH_TABLE, FIRST_FOLDER] = [16, 19, 23];
/** Some readers ask for more than the last file. */
const PADDING_SECTORS = 32;

interface Extent {
  sector: number;
  bytes: number;
}

/** `files` has the text of each file by its path, such as `openstack/latest/user_data`. */
export function buildIso(label: string, files: Record<string, string>): Buffer {
  const paths = Object.keys(files).map((path) => `/${path}`);
  const ancestors = (path: string): string[] => (path === "/" ? [] : [...ancestors(dirname(path)), dirname(path)]);
  const depthOf = (path: string): number => ancestors(path).length;
  const folders = [...new Set(["/", ...paths.flatMap(ancestors)])].sort().sort((a, b) => depthOf(a) - depthOf(b));

  let next = FIRST_FOLDER + 2 * folders.length;
  const extents = new Map<string, Extent>();
  for (const path of paths) {
    const bytes = Buffer.byteLength(files[path.slice(1)]!);
    extents.set(path, { sector: next, bytes });
    next += Math.ceil(bytes / SECTOR);
  }
  const sectors = next + PADDING_SECTORS;
  const image = Buffer.alloc(sectors * SECTOR);
  const put = (sector: number, parts: Buffer[]): unknown => Buffer.concat(parts).copy(image, sector * SECTOR);
  for (const [path, { sector }] of extents) put(sector, [Buffer.from(files[path.slice(1)]!)]);

  for (const [tree, type] of [PRIMARY, JOLIET].entries()) {
    const encode = (text: string): Buffer =>
      type === JOLIET ? Buffer.from(text, "utf16le").swap16() : Buffer.from(text);
    const nameOf = (path: string): Buffer =>
      encode(type === JOLIET ? basename(path) : `${basename(path).toUpperCase()}${extents.has(path) ? ";1" : ""}`);
    const extentOf = (path: string): Extent =>
      extents.get(path) ?? { sector: FIRST_FOLDER + tree * folders.length + folders.indexOf(path), bytes: SECTOR };
    const entryOf = (path: string, name: Buffer): Buffer => directoryRecord(name, extentOf(path), !extents.has(path));
    const [itself, parent] = [Buffer.of(0), Buffer.of(1)];

    for (const folder of folders) {
      const children = [...folders.slice(1), ...paths].filter((path) => dirname(path) === folder).sort();
      const entries = children.map((path) => entryOf(path, nameOf(path)));
      put(extentOf(folder).sector, [entryOf(folder, itself), entryOf(dirname(folder), parent), ...entries]);
    }
    const tables = [little, big].map((order) =>
      folders.map((folder) => {
        const name = folder === "/" ? itself : nameOf(folder);
        const place = [order(extentOf(folder).sector, 4), order(folders.indexOf(dirname(folder)) + 1, 2)];
        return evenly([Buffer.of(name.length, 0), ...place, name]);
      }),
    );
    const tableSector = FIRST_PATH_TABLE + 2 * tree;
    tables.forEach((table, i) => put(tableSector + i, table));

    const descriptor = volumeDescriptor(type);
    const fields: [offset: number, value: Buffer][] = [
      [8, encode("".padEnd(32)).subarray(0, 32)],
      [40, encode(label.padEnd(32)).subarray(0, 32)],
      [80, bothOrders(sectors, 4)],
      [88, Buffer.from(type === JOLIET ? "%/E" : "")],
      [120, Buffer.concat([bothOrders(1, 2), bothOrders(1, 2), bothOrders(SECTOR, 2)])],
      [132, bothOrders(Buffer.concat(tables[0]!).length, 4)],
      [140, little(tableSector, 4)],
      [148, big(tableSector + 1, 4)],
      [156, entryOf("/", itself)],
      [813, Buffer.from(`${"0".repeat(16)}\0`.repeat(4))],
      [881, Buffer.of(1)],
    ];
    for (const [offset, value] of fields) value.copy(descriptor, offset);
    put(FIRST_DESCRIPTOR + tree, [descriptor]);
  }
  put(FIRST_DESCRIPTOR + 2, [volumeDescriptor(TERMINATOR)]);
  return image;
}

function volumeDescriptor(type: number): Buffer {
  return Buffer.concat([Buffer.of(type), Buffer.from("CD001"), Buffer.of(1)], SECTOR);
}

function directoryRecord(name: Buffer, { sector, bytes }: Extent, isFolder: boolean): Buffer {
  const date = Buffer.of(100, 1, 1, 0, 0, 0, 0);
  const [place, flags] = [[bothOrders(sector, 4), bothOrders(bytes, 4)], Buffer.of(isFolder ? 2 : 0, 0, 0)];
  const record = evenly([Buffer.of(0, 0), ...place, date, flags, bothOrders(1, 2), Buffer.of(name.length), name]);
  record[0] = record.length;
  return record;
}

function evenly(parts: Buffer[]): Buffer {
  const joined = Buffer.concat(parts);
  return Buffer.concat([joined, Buffer.alloc(joined.length % 2)]);
}

function big(value: number, bytes: number): Buffer {
  const buffer = Buffer.alloc(bytes);
  buffer.writeUIntBE(value, 0, bytes);
  return buffer;
}

function little(value: number, bytes: number): Buffer {
  return big(value, bytes).reverse();
}

function bothOrders(value: number, bytes: number): Buffer {
  return Buffer.concat([little(value, bytes), big(value, bytes)]);
}
