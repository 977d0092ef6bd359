import type { Duplex } from "node:stream";

// On these streams QEMU puts a length of four bytes before each Ethernet frame. The offsets include it.
const [DESTINATION, SOURCE, TYPE, PAYLOAD] = [4, 10, 16, 18];
const [IPV4, ARP, UDP, DHCP_SERVER] = [0x0800, 0x0806, 17, 67];
/** How the MAC addresses of QEMU's user network start. */
const ROUTER_PREFIX = 0x5255;
/** Frames for a guest that does not read are dropped beyond this, as a real switch would drop them. */
const QUEUE_BYTES = 8 * 1024 * 1024;

/**
 * A fleet's private network. Each guest has one card, and a router of its own: QEMU's user network, which gives it its
 * address by DHCP, forwards its SSH port and leads to the outside. No guest sees another's router, so any image that
 * asks for an address on its first card joins the network with no configuration.
 */
export class Switch {
  private readonly cards = new Set<Duplex>();
  private readonly learned = new Map<number, Duplex>();

  plug(card: Duplex, router: Duplex): void {
    this.cards.add(card);
    card.on("close", () => {
      this.cards.delete(card);
      for (const [address, owner] of this.learned) if (owner === card) this.learned.delete(address);
    });
    onFrames(router, (frame) => send(card, frame));
    onFrames(card, (frame) => this.forward(frame, card, router));
  }

  private forward(frame: Buffer, from: Duplex, router: Duplex): void {
    if (frame.length < PAYLOAD) return;
    this.learned.set(frame.readUIntBE(SOURCE, 6), from);
    if (frame.readUInt16BE(DESTINATION) === ROUTER_PREFIX) return send(router, frame);
    const isToGroup = (frame[DESTINATION]! & 1) === 1;
    // The router would pass any other broadcast on to this machine's own network.
    if (isToGroup && (frame.readUInt16BE(TYPE) === ARP || isDhcpRequest(frame))) send(router, frame);
    const known = isToGroup ? undefined : this.learned.get(frame.readUIntBE(DESTINATION, 6));
    for (const card of known ? [known] : this.cards) if (card !== from) send(card, frame);
  }
}

function isDhcpRequest(frame: Buffer): boolean {
  if (frame.readUInt16BE(TYPE) !== IPV4 || frame[PAYLOAD + 9] !== UDP) return false;
  const destinationPort = PAYLOAD + (frame[PAYLOAD]! & 15) * 4 + 2;
  return frame.length >= destinationPort + 2 && frame.readUInt16BE(destinationPort) === DHCP_SERVER;
}

function onFrames(stream: Duplex, take: (frame: Buffer) => void): void {
  let rest: Buffer = Buffer.alloc(0);
  stream.on("data", (chunk: Buffer) => {
    rest = rest.length > 0 ? Buffer.concat([rest, chunk]) : chunk;
    while (rest.length >= 4 && rest.length >= 4 + rest.readUInt32BE()) {
      const length = 4 + rest.readUInt32BE();
      take(rest.subarray(0, length));
      rest = rest.subarray(length);
    }
  });
}

function send(stream: Duplex, frame: Buffer): void {
  if (!stream.writable || stream.writableLength > QUEUE_BYTES) return;
  // The frames of one read leave in one write.
  if (!stream.writableCorked) {
    stream.cork();
    process.nextTick(() => stream.uncork());
  }
  stream.write(frame);
}
