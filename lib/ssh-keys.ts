import { createECDH, createPrivateKey, createPublicKey, hkdfSync } from "node:crypto";

export interface KeyPair {
  /** In OpenSSH's format. */
  privateKey: string;
  /** As in authorized_keys, without a comment. */
  publicKey: string;
}

export const KEY_TYPES = ["ed25519", "ecdsa"] as const;
export type KeyType = (typeof KEY_TYPES)[number];

const ECDSA = "ecdsa-sha2-nistp256";
const ED25519 = "ssh-ed25519";
const PKCS8_ED25519_HEADER = Buffer.from("302e020100300506032b657004220420", "hex");

/** All of a fleet's keys come from one stored secret, so a new host needs no new state and disturbs no other. */
export function deriveKeyPair(secret: string, purpose: string, type: KeyType = "ed25519"): KeyPair {
  const info = type === "ed25519" ? "muster ssh key" : `muster ssh key ${type}`;
  const seed = Buffer.from(hkdfSync("sha256", secret, purpose, info, 32));
  return type === "ed25519" ? ed25519Pair(seed) : ecdsaPair(seed);
}

function ed25519Pair(seed: Buffer): KeyPair {
  const key = createPrivateKey({ key: Buffer.concat([PKCS8_ED25519_HEADER, seed]), format: "der", type: "pkcs8" });
  const point = createPublicKey(key).export({ format: "der", type: "spki" }).subarray(-32);
  return inOpenSshFormat(ED25519, [point], Buffer.concat([seed, point]));
}

function ecdsaPair(seed: Buffer): KeyPair {
  // With 01 as its first two bits the number is within the curve's order, and SSH writes it as these 32 bytes.
  seed[0] = (seed[0]! & 0x3f) | 0x40;
  const curve = createECDH("prime256v1");
  curve.setPrivateKey(seed);
  return inOpenSshFormat(ECDSA, [Buffer.from("nistp256"), curve.getPublicKey()], seed);
}

/** OpenSSH's PROTOCOL.key, which Node cannot write. ssh2 can, but only for random keys, and gets 1 in 200 wrong. */
function inOpenSshFormat(name: string, publicFields: Buffer[], privateField: Buffer): KeyPair {
  const publicBlob = fields(name, ...publicFields);
  const check = publicFields.at(-1)!.subarray(0, 4);
  const entry = Buffer.concat([check, check, publicBlob, fields(privateField, "")]);
  const padding = Buffer.from([1, 2, 3, 4, 5, 6, 7].slice(0, -entry.length & 7));
  const file = Buffer.concat([
    Buffer.from("openssh-key-v1\0"),
    fields("none", "none", ""),
    uint32(1),
    fields(publicBlob, Buffer.concat([entry, padding])),
  ]);
  const body = file.toString("base64").replace(/.{1,70}/g, "$&\n");
  return {
    privateKey: `-----BEGIN OPENSSH PRIVATE KEY-----\n${body}-----END OPENSSH PRIVATE KEY-----\n`,
    publicKey: `${name} ${publicBlob.toString("base64")}`,
  };
}

/** The pair for a user's private key, or what is wrong with it. */
export function readKeyPair(text: string): KeyPair | string {
  const { utils } = require("ssh2") as typeof import("ssh2");
  // OpenSSH refuses CRLF and a missing last newline, and CI variables bring both.
  const privateKey = `${text.replaceAll("\r", "").trim()}\n`;
  const key = utils.parseKey(privateKey);
  if (key instanceof Error && /passphrase/i.test(key.message)) {
    return "the key has a passphrase; remove it with ssh-keygen -p, or let muster make a key";
  }
  if (key instanceof Error || !key) return "is not a private key in OpenSSH's format; make one with ssh-keygen";
  if (!key.isPrivateKey()) return "is a public key; give the private one";
  return { privateKey, publicKey: `${key.type} ${key.getPublicSSH().toString("base64")}` };
}

function uint32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

function fields(...values: (string | Buffer)[]): Buffer {
  return Buffer.concat(values.flatMap((value) => [uint32(value.length), Buffer.from(value)]));
}
