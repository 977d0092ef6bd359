const DISCONNECT = 1;
const SERVICE_NOT_AVAILABLE = 7;

/**
 * What an SSH server sends to end a connection before any key exchange, by RFC 4253. ssh prints the reason, whereas it
 * throws a ProxyCommand's stderr away under ControlPersist, and so under Ansible.
 */
export function sshRefusal(reason: string): Buffer {
  const payload = Buffer.concat([
    Buffer.of(DISCONNECT),
    uint32(SERVICE_NOT_AVAILABLE),
    withLength(Buffer.from(reason.replace(/\s+/g, " "))),
    withLength(Buffer.alloc(0)),
  ]);
  // With its five leading bytes a packet fills blocks of eight, and it has at least four bytes of padding.
  const padding = 4 + (-(payload.length + 9) & 7);
  const packet = withLength(Buffer.concat([Buffer.of(padding), payload, Buffer.alloc(padding)]));
  return Buffer.concat([Buffer.from("SSH-2.0-muster\r\n"), packet]);
}

function withLength(bytes: Buffer): Buffer {
  return Buffer.concat([uint32(bytes.length), bytes]);
}

function uint32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}
